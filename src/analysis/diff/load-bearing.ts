import { unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import {
  child,
  isBlank,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  textAt,
  type Value,
} from '../../model/manifest/json.js';
import { groupOf, isKind, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';

export interface Harm {
  severity: 'critical' | 'warning';
  /** What follows from the removal, as a clause: "the load balancer can get another address". */
  impact: string;
}

interface Rule extends Harm {
  /** `Kind` or `Kind.group`; any kind when absent. */
  kinds?: string[];
  /** Matches a path's `outline`. */
  field: RegExp;
  /** For a field that matters only with some values: dropping the default changes nothing. */
  when?: (value: Json) => boolean;
}

const rule =
  (severity: Harm['severity']) =>
  (kinds: string | undefined, field: RegExp, impact: string, when?: Rule['when']): Rule => ({
    severity,
    kinds: kinds?.split(' '),
    field,
    impact,
    when,
  });
const [critical, warning] = [rule('critical'), rule('warning')];

const ANY = undefined;
const INGRESS = 'Ingress.networking.k8s.io Ingress.extensions';
const ROUTES = `${INGRESS} HTTPRoute.gateway.networking.k8s.io Route.route.openshift.io`.split(' ');
const WEBHOOKS = ['Validating', 'Mutating']
  .map((type) => `${type}WebhookConfiguration.admissionregistration.k8s.io`)
  .join(' ');

const annotation = (keys: RegExp): RegExp => new RegExp(String.raw`^(pod\.)?metadata\.annotations\.(${keys.source})$`);
const not =
  (...defaults: Json[]) =>
  (value: Json): boolean =>
    !defaults.includes(value);
const isOn = (value: Json): boolean => value === true || value === 'true';

/** The first rule that matches counts. */
// prettier-ignore
const RULES: readonly Rule[] = [
  critical('Service', /^spec\.loadBalancerIP$/, 'the load balancer can get another address, which cuts off clients of the old one'),
  critical('Service', /^spec\.loadBalancerSourceRanges$/, 'the load balancer accepts connections from anywhere'),
  critical('Service', /^spec\.externalIPs$/, 'traffic to those addresses does not reach the Service'),
  critical('Service', /^spec\.type$/, 'the Service cannot be reached from outside the cluster', (type) => type === 'LoadBalancer' || type === 'NodePort'),
  critical('Service', /^spec\.selector(\.|$)/, 'the Service sends traffic to other pods than before, or to none'),
  warning('Service', /^spec\.ports\[\]\.nodePort$/, 'the node port is not pinned, and changes if the Service is created again', not(0)),
  warning('Service', /^spec\.clusterIP$/, 'the cluster address is not pinned, and changes if the Service is created again'),
  warning('Service', /^spec\.loadBalancerClass$/, 'another load balancer implementation may take the Service'),
  warning('Service', /^spec\.externalTrafficPolicy$/, "pods do not see their clients' addresses", not('Cluster')),
  warning('Service', /^spec\.sessionAffinity$/, 'clients do not stay with one pod', not('None')),

  critical(ANY, annotation(/.*(load-balancer-internal|internal-load-balancer|load-balancer-scheme|load-balancer-type)/), 'the load balancer can be replaced, or open to the internet', not('false')),
  critical(ANY, annotation(/.*(eip-allocations|static-ip-name|load-balancer-ipv[46]|load-balancer-ip-addresses|azure-pip-name|loadBalancerIPs|address-pool|lbipam\.cilium\.io\/ips)/), 'the load balancer can get another address, which cuts off clients of the old one'),
  critical(ANY, annotation(/.*((white|allow)list-source-range|source-ranges|inbound-cidrs|security-groups|wafv2-acl-arn)/), 'connections are accepted from sources that were shut out'),
  critical(ANY, annotation(/.*(ssl-cert|certificate-arn|managed-certificates|pre-shared-cert)/), 'the load balancer does not serve its TLS certificate'),
  critical(ANY, annotation(/.*ingress\.kubernetes\.io\/auth-(url|type|secret|tls-secret|tls-verify-client)/), 'requests are let through without authentication'),
  critical(ANY, annotation(/kubernetes\.io\/ingress\.class/), 'another ingress controller, or none, serves its hosts'),
  critical(ANY, annotation(/eks\.amazonaws\.com\/role-arn|iam\.gke\.io\/gcp-service-account|azure\.workload\.identity\/client-id|iam\.amazonaws\.com\/role/), 'new pods start without their cloud identity'),
  warning(ANY, annotation(/service\.(beta\.)?kubernetes\.io\/.*(load-?balancer|proxy-protocol)(?!.*(tags|access-log)).*|cloud\.google\.com\/(neg|backend-config)|alb\.ingress\.kubernetes\.io\/(scheme|target-type|listen-ports|group\.name|subnets)/), 'the cloud reconfigures or replaces the load balancer', not('false')),
  warning(ANY, annotation(/external-dns\.alpha\.kubernetes\.io\/(hostname|target)/), 'its DNS record can be deleted or repointed'),
  warning(ANY, annotation(/cert-manager\.io\/((cluster-)?issuer|inject-ca-from)|kubernetes\.io\/tls-acme/), 'its certificate is not kept up to date', not('false')),
  warning(ANY, annotation(/helm\.sh\/resource-policy/), 'Helm deletes the object when it leaves the chart or the release is uninstalled', (policy) => policy === 'keep'),

  critical(INGRESS, /^spec\.tls(\[\](\.(secretName|hosts))?)?$/, 'its hosts are served without their TLS certificate'),
  critical(INGRESS, /^spec\.ingressClassName$/, 'another ingress controller, or none, serves its hosts'),
  warning(INGRESS, /^spec\.rules\[\]\.host$/, 'the rule answers for every host name'),
  critical('Gateway.gateway.networking.k8s.io', /^spec\.addresses(\[\])?$/, 'the gateway can get another address, which cuts off clients of the old one'),
  critical('Gateway.gateway.networking.k8s.io Route.route.openshift.io', /^spec\.(listeners\[\]\.)?tls(\.|$)/, 'its hosts are served without their TLS settings'),
  critical('NetworkPolicy.networking.k8s.io', /^spec\.(ingress\[\]\.from|egress\[\]\.to)$/, 'the rule lets through traffic of any origin or destination'),
  warning('NetworkPolicy.networking.k8s.io', /^spec\.podSelector\./, 'the policy applies to more pods than before'),
  critical(WEBHOOKS, /^webhooks\[\]\.(namespace|object)Selector(\.|$)/, 'the webhook intercepts more requests, and can block them'),

  critical('PersistentVolumeClaim', /^spec\.(storageClassName|volumeName)$/, 'a claim that is created again binds to another volume or class of storage'),
  critical('PersistentVolume', /^spec\.claimRef(\.|$)/, 'any claim can bind the volume'),
  critical('StorageClass.storage.k8s.io', /^reclaimPolicy$/, 'new volumes are deleted with their claims', (policy) => policy === 'Retain'),
  critical('StatefulSet.apps', /^spec\.volumeClaimTemplates(\[\])?$/, 'new pods start without their stored data'),
  warning('StatefulSet.apps', /^spec\.volumeClaimTemplates\[\]\.spec\.storageClassName$/, 'new claims get the default class of storage'),
  critical(ANY, /^pod\.spec\.volumes\[\]$/, 'new pods start without their stored data', (volume) => child(volume, 'persistentVolumeClaim') !== undefined),
  critical(ANY, /^pod\.spec\.volumes\[\]\.persistentVolumeClaim(\.claimName)?$/, 'new pods start without their stored data'),

  critical(ANY, /^pod\.spec\.serviceAccountName$/, 'new pods run as the default service account, without their permissions', not('default')),
  warning(ANY, /^pod\.spec\.automountServiceAccountToken$/, 'new pods get an API token that was withheld', not(true)),
  warning(ANY, /^(pod\.spec\.)?imagePullSecrets(\[\])?$/, 'new pods may fail to pull their images'),
  warning(ANY, /^pod\.spec\.(nodeSelector(\.|$)|tolerations$)/, 'new pods can land on other nodes, or on none'),
  warning(ANY, /^pod\.spec\.priorityClassName$/, 'new pods lose their priority, and are evicted sooner'),
  warning(ANY, /^pod\.spec\.(\w+\[\]\.)?securityContext\.(runAsUser|runAsGroup|fsGroup)$/, 'new pods run as another user or group, and may not be able to read their files'),
  warning(ANY, /^pod\.spec\.(\w+\[\]\.)?securityContext\.(runAsNonRoot|readOnlyRootFilesystem)$/, 'new pods run with fewer restrictions', isOn),
  warning(ANY, /^pod\.spec\.(\w+\[\]\.)?securityContext\.(allowPrivilegeEscalation|capabilities\.drop|seccompProfile\.type)$/, 'new pods run with fewer restrictions', not(true, 'Unconfined')),
  warning('PodDisruptionBudget.policy', /^spec\.(minAvailable|maxUnavailable)$/, 'the budget does not set how many pods a node drain may evict'),
  warning('HorizontalPodAutoscaler.autoscaling', /^spec\.minReplicas$/, 'the workload can be scaled down to one pod', not(1)),
  warning('CronJob.batch', /^spec\.suspend$/, 'the suspended job starts running again', isOn),
];

/** What it costs to lose the field at `path`, which held `value`. Most fields cost nothing that Kedge can tell. */
export function harmOfDropping(ref: ObjectRef, path: Path, value: Json): Harm | undefined {
  if (isBlank(value)) return undefined;
  const kind = [ref.kind, groupOf(ref.apiVersion)].filter(Boolean).join('.');
  const field = outline(ref.kind, path);
  const match = RULES.find(
    (each) => (each.kinds?.includes(kind) ?? true) && each.field.test(field) && (each.when?.(value) ?? true),
  );
  if (match) return { severity: match.severity, impact: match.impact };
  // A whole container or port leaves on purpose, with all its fields. A map or list is as bad as its worst entry.
  if (typeof value !== 'object' || typeof path.at(-1) !== 'string') return undefined;
  const entries: [string | number, Json | undefined][] = isObject(value)
    ? Object.entries(value)
    : [...value!.entries()];
  const harms = entries.flatMap(([key, item]) => harmOfDropping(ref, [...path, key], item ?? null) ?? []);
  return harms.find(({ severity }) => severity === 'critical') ?? harms[0];
}

/** What it costs to lose volume mounts from `body`: a claim that it still has, but no container mounts, holds data in vain. */
export function harmOfUnmounting(body: JsonObject, path: Path, value: Json): Harm | undefined {
  const at = path.indexOf('volumeMounts');
  if (at < 2 || path.length > at + 2 || path[at - 2] !== 'containers') return undefined;
  const pod = getField(body, path.slice(0, at - 2));
  const mounted = listAt(pod, 'containers').flatMap((container) => listAt(container, 'volumeMounts'));
  const claims = [
    ...listAt(pod, 'volumes').filter((volume) => child(volume, 'persistentVolumeClaim')),
    ...listAt(body, 'spec', 'volumeClaimTemplates').map((template) => child(template, 'metadata')),
  ];
  const has = (items: Value[], mount: Json): boolean =>
    items.some((item) => child(item, 'name') === child(mount, 'name'));
  const isLost = (Array.isArray(value) ? value : [value]).some((mount) => has(claims, mount) && !has(mounted, mount));
  return isLost ? { severity: 'critical', impact: 'new pods start without their stored data' } : undefined;
}

/** What it costs to delete the object, where that is more than a deploy can bring back or users reach it from outside. */
export function harmOfDeleting(ref: ObjectRef, body: JsonObject): Harm | undefined {
  const worst = (impact: string): Harm => ({ severity: 'critical', impact });
  if (isKind(ref, 'PersistentVolumeClaim') || isKind(ref, 'PersistentVolume'))
    return worst("the volume's data can go with it");
  if (isKind(ref, 'Namespace')) return worst('everything in it goes with it');
  if (isKind(ref, 'CustomResourceDefinition', 'apiextensions.k8s.io'))
    return worst('every object of that kind goes with it, in all namespaces');
  if (isKind(ref, 'Service') && textAt(body, 'spec', 'type') === 'LoadBalancer')
    return worst('its load balancer goes too, which cuts off clients of that address');
  const hosts = hostsOf(body);
  if (hosts.length > 0) return worst(`requests for ${listOf(hosts, 3)} no longer reach the release`);
  if (!isKind(ref, 'StatefulSet', 'apps') || listAt(body, 'spec', 'volumeClaimTemplates').length === 0)
    return undefined;
  return textAt(body, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete'
    ? worst('its claims, and their data, go with it')
    : { severity: 'warning', impact: 'its claims stay, but pods under another name start without their data' };
}

/** The host names that an Ingress or a route serves. None for any other object. */
export function hostsOf(body: JsonObject): string[] {
  const ref = refOf(body);
  if (!ROUTES.includes(`${ref.kind}.${groupOf(ref.apiVersion)}`)) return [];
  const hosts = [
    ...listAt(body, 'spec', 'rules').map((each) => textAt(each, 'host')),
    ...listAt(body, 'spec', 'hostnames').map(String),
    textAt(body, 'spec', 'host'),
  ].filter((host): host is string => !!host);
  return hosts.length > 0 ? unique(hosts) : ['any host'];
}

/** The path with `[]` for each list item, and `pod` for wherever the kind keeps its pod template. */
function outline(kind: string, path: Path): string {
  const text = path
    .map((segment) => (typeof segment === 'string' ? `.${segment}` : '[]'))
    .join('')
    .slice(1);
  return kind === 'Pod' ? `pod.${text}` : text.replace(/^spec\.(jobTemplate\.spec\.)?template\./, 'pod.');
}
