import { parseYaml } from '../../../src/model/manifest/yaml.js';
import { lab } from '../../support/lab.js';
import { admin } from './support.js';

/*
 * Each case is one object and what then happens to it. They all share one release, so that a case
 * costs a request or two. `drift` is every path to report; `null` means that the object is missing.
 */

const yaml = (text) => parseYaml(text, { name: 'case', firstLine: () => 1 })[0];

const pod = (spec = '', main = '') =>
  `{metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ${main}}], ${spec}}}`;
const workload =
  (kind) =>
  ({ spec = '', podSpec = '', main = '' } = {}) =>
    `{apiVersion: apps/v1, kind: ${kind}, spec: {selector: {matchLabels: {app: web}}, template: ${pod(podSpec, main)}, ${spec}}}`;
const [deployment, statefulSet, daemonSet] = ['Deployment', 'StatefulSet', 'DaemonSet'].map(workload);
const core = (kind, body = '') => `{apiVersion: v1, kind: ${kind}, ${body}}`;
const service = (spec = '', ports = '{name: http, port: 80}') =>
  core('Service', `spec: {selector: {app: web}, ports: [${ports}], ${spec}}`);
const claim = 'spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}';
const job = `{apiVersion: batch/v1, kind: Job, spec: {template: ${pod('restartPolicy: Never')}}}`;
const cronJob = `{apiVersion: batch/v1, kind: CronJob, spec: {schedule: "0 3 * * *", jobTemplate: {spec: {template: ${pod('restartPolicy: Never')}}}}}`;
const rbac = (kind, body) => `{apiVersion: rbac.authorization.k8s.io/v1, kind: ${kind}, ${body}}`;
const role = rbac('Role', 'rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]');
const binding = rbac('RoleBinding', 'roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: a}]');
const networking = (kind, spec) => `{apiVersion: networking.k8s.io/v1, kind: ${kind}, spec: {${spec}}}`;
const route = '{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}';
const ingress = networking('Ingress', `rules: [{host: a.example, http: {paths: [${route}]}}]`);
const autoscaler = (version, spec = '') =>
  `{apiVersion: autoscaling/${version}, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}, maxReplicas: 5, ${spec}}}`;
// With no rules, the server never calls it.
const hook = (name, client = '') =>
  `{name: ${name}.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: none, namespace: none}, ${client}}}`;
const webhooks = (kind, ...hooks) =>
  `{apiVersion: admissionregistration.k8s.io/v1, kind: ${kind}WebhookConfiguration, webhooks: [${hooks}]}`;
const widget = (spec) => `{apiVersion: GROUP/v1, kind: Widget, spec: {${spec}}}`;

export const widgetSpec = yaml(`
  type: object
  properties:
    size: {type: integer}
    enabled: {type: boolean}
    interval: {type: string}
    mode: {type: string, default: fast}
    selfSigned: {type: object}
    steps: {type: array, items: {type: string}}
    tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
    free: {type: object, x-kubernetes-preserve-unknown-fields: true}
    listeners:
      type: array
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [id]
      items: {type: object, required: [id], properties: {id: {type: string}, port: {type: integer, default: 80}}}
`);

const merge =
  (patch, manager = 'kubectl-edit') =>
  (ref) =>
    admin.patch(ref, ref.kind === 'Widget' ? 'merge' : 'strategic-merge', yaml(`{${patch}}`), { manager });
const inPod = (patch, manager) => merge(`spec: {template: {spec: {${patch}}}}`, manager);
const inMain = (patch, manager) => inPod(`containers: [{name: main, ${patch}}]`, manager);
const operate = (operation) => (ref) => admin.patch(ref, 'json', [operation], { manager: 'kubectl-patch' });
const remove = (path) => operate({ op: 'remove', path });
const swap = (list) => operate({ op: 'move', from: `${list}/1`, path: `${list}/0` });
const kubectl = (words) => (ref) =>
  lab.kubectl(['-n', ref.namespace, ...words.replace('@', `${ref.kind}/${ref.name}`).split(' ')]);
const fromChart = (words) => (ref, body) =>
  lab.kubectl(['-n', ref.namespace, ...words.split(' '), '--validate=false', '-f', '-'], JSON.stringify(body));
const forgetOwners = merge('metadata: {managedFields: [{}]}');

async function dump(ref) {
  const { metadata, ...rest } = await admin.get(ref);
  const { uid, resourceVersion, managedFields, creationTimestamp, ...kept } = metadata;
  return { ...rest, metadata: kept };
}
const applyDump = async (ref) => admin.apply(ref, await dump(ref), { manager: 'kubectl', force: true });
const destroy = async (ref) => admin.delete(ref, { uid: (await admin.get(ref)).metadata.uid });
const recreate =
  (manager = 'kubectl-create', edit = undefined) =>
  async (ref) => {
    const body = await dump(ref);
    edit?.(body);
    await destroy(ref);
    await admin.create(ref, body, { manager });
  };

/** Node ports are unique in a cluster, so this takes the first that is free. */
async function chooseNodePort(ref, body, nodePort = 30000) {
  await merge(`spec: {ports: [{port: 80, nodePort: ${nodePort}}]}`)(ref).catch((error) => {
    if (!error.message.includes('already allocated')) throw error;
    return chooseNodePort(ref, body, nodePort + 1);
  });
}

const POD = 'spec.template.spec';
const MAIN = `${POD}.containers[name=main]`;
const MAIN_POINTER = '/spec/template/spec/containers/0';
const probed = 'readinessProbe: {httpGet: {port: 80}}, lifecycle: {preStop: {httpGet: {port: 80}}}';
const rich = {
  main: `${probed}, ports: [{containerPort: 80}], env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}], livenessProbe: {grpc: {port: 90}}`,
  podSpec: `serviceAccountName: web, initContainers: [{name: init, image: init}], volumes: [{name: a}, {name: b, secret: {secretName: b}}, {name: c, hostPath: {path: /c}}, {name: d, projected: {sources: [{serviceAccountToken: {path: t}}, {downwardAPI: {items: [{path: l, fieldRef: {fieldPath: metadata.labels}}]}}]}}, {name: e, ephemeral: {volumeClaimTemplate: {${claim}}}}]`,
};
const withClaims = `serviceName: web, volumeClaimTemplates: [{metadata: {name: data}, ${claim}}]`;

/** Objects to which the server adds much. None of it is drift, whoever comes to own it. */
// prettier-ignore
const defaulted = {
  Deployment: deployment(rich),
  StatefulSet: statefulSet({ ...rich, spec: withClaims }),
  DaemonSet: daemonSet({ podSpec: 'hostNetwork: true', main: 'ports: [{containerPort: 80}]' }),
  CronJob: cronJob,
  'LoadBalancer Service': service('type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP'),
  'headless Service': core('Service', 'spec: {clusterIP: None}'),
  'ExternalName Service': core('Service', 'spec: {type: ExternalName, externalName: db.example}'),
  HorizontalPodAutoscaler: autoscaler('v2', 'behavior: {scaleDown: {stabilizationWindowSeconds: 60}}'),
  NetworkPolicy: networking('NetworkPolicy', 'podSelector: {}, egress: [{ports: [{port: 53}]}]'),
  RoleBinding: binding,
  LimitRange: core('LimitRange', 'spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1024Gi}}]}'),
  MutatingWebhookConfiguration: webhooks('Mutating', hook('a')),
  CSIDriver: '{apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}',
  StorageClass: '{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/none}',
  'custom resource': widget('listeners: [{id: a}]'),
};
// prettier-ignore
const defaultedOnce = {
  Job: job,
  PersistentVolumeClaim: core('PersistentVolumeClaim', claim),
  Namespace: core('Namespace'),
  ReplicationController: core('ReplicationController', `spec: {template: ${pod()}}`),
};

// prettier-ignore
const table = [
  ...Object.entries(defaulted).flatMap(([kind, object]) => [
    [`${kind} recreated from a dump`, object, recreate(), []],
    [`${kind} applied from a dump`, object, applyDump, []],
  ]),
  ...Object.entries({ ...defaulted, ...defaultedOnce }).flatMap(([kind, object]) => [
    [`${kind} untouched`, object, [], []],
    [`${kind} without managedFields`, object, forgetOwners, []],
  ]),

  ['a Pod that admission adds to', core('Pod', 'spec: {containers: [{name: main, image: web, resources: {limits: {cpu: 1}}}], tolerations: [{key: a, operator: Exists}]}'), [], []],

  // Other spellings
  ['null and empty values', deployment({ spec: 'strategy: {}, replicas: null', main: 'env: null, securityContext: {capabilities: {add: []}}, resources: {limits: {cpu: null}}' }), [], []],
  ['null data', core('ConfigMap', 'data: {a: null, b: ""}, binaryData: {}'), [], []],
  ['empty Secret values', core('Secret', 'data: {a: null, b: ""}, stringData: {c: ""}'), [], []],
  ['blank Service fields', service('clusterIP: "", loadBalancerIP: "", externalIPs: []', '{port: 80, nodePort: null, targetPort: 0}'), [], []],
  ['quota amounts', core('ResourceQuota', 'spec: {scopes: [Terminating], hard: {pods: 1000, cpu: 0.25, memory: 1e9}}'), [], []],
  ['metric amounts', autoscaler('v2', 'metrics: [{type: Pods, pods: {metric: {name: q}, target: {type: AverageValue, averageValue: 0.5}}}]'), [], []],
  ['null in a custom resource', widget('size: null, mode: null'), [], [], [3]],
  ['empty values in a custom resource', widget('selfSigned: {}, steps: [], free: {a: {}, b: [], c: null}'), [], []],
  ['a duration respelled by its operator', widget('interval: 90m'), merge('spec: {interval: 1h30m0s}', 'manager'), []],
  ['a quantity typed another way', deployment({ main: 'resources: {limits: {memory: 1Gi}}' }), inMain('resources: {limits: {memory: "1073741824"}}'), []],

  // Tools
  ['kubectl apply of the same manifest', core('Secret', 'stringData: {password: sibling-secret-01}'), fromChart('apply'), []],
  ['kubectl replace with the same manifest', deployment(rich), fromChart('replace'), []],
  ['kubectl set serviceaccount', deployment(), kubectl('set serviceaccount @ admin'), [`${POD}.serviceAccountName`]],
  ['kubectl rollout pause', deployment(), kubectl('rollout pause @'), ['spec.paused']],
  ['kubectl scale', statefulSet({ spec: 'replicas: 3' }), kubectl('scale @ --replicas=5'), ['spec.replicas']],
  ['kubectl scale to zero', deployment({ spec: 'replicas: 3' }), kubectl('scale @ --replicas=0'), ['spec.replicas']],
  ['kubectl scale of omitted replicas', deployment(), kubectl('scale @ --replicas=4'), ['spec.replicas']],
  ['a change that was taken back', deployment(), [inMain('image: "web:2"'), inMain('image: "web:1"')], []],
  ['a restore by Velero', service('type: NodePort'), recreate('velero-server', ({ metadata }) => (metadata.labels['velero.io/restore-name'] = 'r')), []],
  ['a restart', daemonSet(), merge('spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}'), []],
  ['an addition with no managedFields', deployment(), [forgetOwners, inPod('nodeSelector: {a: b}')], [`${POD}.nodeSelector.a`]],
  ['an addition by a script', core('ConfigMap', 'data: {a: b}'), merge('data: {c: d}', 'OpenAPI-Generator'), ['data.c']],
  ['an addition by a writer named like a controller', deployment(), inMain('env: [{name: A, value: b}]', 'hotfix-controller'), [`${MAIN}.env[name=A]`]],
  ['a setting by a writer named like a controller', ingress, merge('metadata: {annotations: {nginx.ingress.kubernetes.io/enable-cors: "true"}}', 'release-manager'), ['metadata.annotations["nginx.ingress.kubernetes.io/enable-cors"]']],
  ['what a failed upgrade left behind', deployment(), inMain('env: [{name: A, value: b}]', 'helm'), [`${MAIN}.env[name=A]`]],
  ['an addition through another API version', autoscaler('v1'), (ref) => merge('spec: {behavior: {scaleUp: {selectPolicy: Disabled}}}')({ ...ref, apiVersion: 'autoscaling/v2' }), ['metadata.annotations["autoscaling.alpha.kubernetes.io/behavior"]']],

  // Controllers
  ['an injected certificate', webhooks('Validating', hook('a')), merge('webhooks: [{name: a.example.com, clientConfig: {caBundle: Y2E=}}]', 'cert-manager-cainjector'), []],
  ['a certificate that its server injects', webhooks('Validating', hook('a', 'caBundle: Cg==')), merge('webhooks: [{name: a.example.com, clientConfig: {caBundle: Y2E=}}]', 'vault-k8s'), []],
  ['a certificate swapped by hand', webhooks('Validating', hook('a', 'caBundle: b2xk')), merge('webhooks: [{name: a.example.com, clientConfig: {caBundle: Y2E=}}]'), ['webhooks[name=a.example.com].clientConfig.caBundle']],
  ['an empty Secret that its program fills', core('Secret', 'type: Opaque'), merge('stringData: {key: sibling-secret-02}', 'argocd-server'), []],
  ['an empty Secret filled by hand', core('Secret', 'type: Opaque'), merge('stringData: {key: sibling-secret-03}'), ['data.key']],
  ['a finalizer and an owner', service(), merge('metadata: {finalizers: [example.com/cleanup], ownerReferences: [{apiVersion: v1, kind: Node, name: a, uid: a}]}', 'main'), []],
  ['a finalizer by hand', service(), merge('metadata: {finalizers: [example.com/hold]}'), ['metadata.finalizers']],
  ["a load balancer's annotation", service(), merge('metadata: {annotations: {metallb.io/ip-allocated-from-pool: a}}', 'controller'), []],
  ["a load balancer's address", service('type: LoadBalancer'), merge('spec: {loadBalancerIP: 192.0.2.1}', 'kube-vip-cloud-provider'), []],
  ['a webhook that its server completes', webhooks('Validating', hook('a')), merge('webhooks: [{name: a.example.com, clientConfig: {service: {path: /check}}}]', 'webhook'), []],
  ["Flux's labels", core('ConfigMap'), merge('metadata: {labels: {helm.toolkit.fluxcd.io/name: app}}', 'helm-controller'), []],
  ['a pull secret from a controller', core('ServiceAccount'), merge('imagePullSecrets: [{name: a}]', 'registry-creds-operator'), []],
  ['a pull secret by hand', core('ServiceAccount'), merge('imagePullSecrets: [{name: a}]'), ['imagePullSecrets[name=a]']],
  ['a selector narrowed by Argo Rollouts', service(), merge('spec: {selector: {rollouts-pod-template-hash: abc}}', 'rollouts-controller'), []],
  ['a restart by Reloader', deployment(), inMain('env: [{name: STAKATER_A_CONFIGMAP, value: abc}]', 'Reloader'), []],
  ['a leader lease', '{apiVersion: coordination.k8s.io/v1, kind: Lease}', merge('spec: {holderIdentity: a}', 'web'), []],
  ["an operator's own defaults", widget('enabled: false'), merge('spec: {size: 1, enabled: null, selfSigned: {}}', 'widget-operator'), []],
  ['a chart value that an operator overrides', widget('size: 1'), merge('spec: {size: 2}', 'widget-operator'), ['spec.size']],

  // Workloads
  ['a sidecar', deployment(), inPod('containers: [{name: debug, image: busybox}]'), [`${POD}.containers[name=debug]`]],
  ['a toleration', daemonSet(), inPod('tolerations: [{operator: Exists}]'), [`${POD}.tolerations`]],
  ['one more toleration', daemonSet({ podSpec: 'tolerations: [{key: a, operator: Exists}]' }), inPod('tolerations: [{key: a, operator: Exists}, {operator: Exists}]'), [`${POD}.tolerations`]],
  ['one more argument', deployment({ main: 'args: [a]' }), inMain('args: [a, --password=sibling-secret-04]'), [`${MAIN}.args`]],
  ['one more node selector', deployment({ podSpec: 'nodeSelector: {a: b}' }), inPod('nodeSelector: {c: d}'), [`${POD}.nodeSelector.c`]],
  ['one node selector less', deployment({ podSpec: 'nodeSelector: {a: b, c: d}' }), inPod('nodeSelector: {c: null}'), [`${POD}.nodeSelector.c`]],
  ['a filled empty list', deployment({ podSpec: 'tolerations: []' }), inPod('tolerations: [{operator: Exists}]'), [`${POD}.tolerations`]],
  ['a filled empty map', deployment({ main: 'resources: {}' }), inMain('resources: {limits: {cpu: 1}}'), [`${MAIN}.resources.limits.cpu`]],
  ['a filled null', deployment({ podSpec: 'nodeSelector: null' }), inPod('nodeSelector: {a: b}'), [`${POD}.nodeSelector.a`]],
  ['root', deployment(), inMain('securityContext: {runAsUser: 0}'), [`${MAIN}.securityContext.runAsUser`]],
  ['a false turned true', deployment({ podSpec: 'hostPID: false' }), inPod('hostPID: true'), [`${POD}.hostPID`]],
  ['a true turned false', deployment({ podSpec: 'hostPID: true' }), inPod('hostPID: false'), [`${POD}.hostPID`]],
  ['a zero that fell back to its default', deployment({ podSpec: 'terminationGracePeriodSeconds: 0' }), inPod('terminationGracePeriodSeconds: null'), [`${POD}.terminationGracePeriodSeconds`]],
  ['a changed default', deployment(), inMain('imagePullPolicy: Always'), [`${MAIN}.imagePullPolicy`]],
  ['a changed default in a probe', deployment({ main: probed }), inMain('readinessProbe: {timeoutSeconds: 9}'), [`${MAIN}.readinessProbe.timeoutSeconds`]],
  ['a removed probe', deployment({ main: probed }), inMain('readinessProbe: null'), [`${MAIN}.readinessProbe`]],
  ['another strategy', deployment(), merge('spec: {strategy: {type: Recreate, rollingUpdate: null}}'), ['spec.strategy.type']],
  ['a partition', statefulSet(), merge('spec: {updateStrategy: {rollingUpdate: {partition: 2}}}'), ['spec.updateStrategy.rollingUpdate.partition']],
  ['a floating tag', deployment(), inMain('image: "web:latest"'), [`${MAIN}.image`]],
  ['an emptied variable', deployment({ main: 'env: [{name: API_TOKEN, value: sibling-secret-05}]' }), inMain('env: [{name: API_TOKEN, value: ""}]'), [`${MAIN}.env[name=API_TOKEN].value`]],
  ['a password in a URL', deployment({ main: 'env: [{name: DB, value: "pg://a:sibling-secret-06@db/a"}]' }), inMain('env: [{name: DB, value: "pg://a:sibling-secret-07@db/a"}]'), [`${MAIN}.env[name=DB].value`]],
  ['a mount made writable', deployment({ podSpec: 'volumes: [{name: a}]', main: 'volumeMounts: [{name: a, mountPath: /a, readOnly: true}]' }), remove(`${MAIN_POINTER}/volumeMounts/0/readOnly`), [`${MAIN}.volumeMounts[name=a].readOnly`]],
  ['a suspended CronJob', cronJob, merge('spec: {suspend: true}'), ['spec.suspend']],
  ['claim templates grown by recreating', statefulSet({ spec: withClaims }), recreate(undefined, ({ spec }) => (spec.volumeClaimTemplates[0].spec.resources.requests.storage = '2Gi')), ['spec.volumeClaimTemplates[0].spec.resources.requests.storage']],
  ['a deleted Job', job, destroy, [null]],
  ['a deletion that a finalizer holds up', core('ConfigMap', 'metadata: {finalizers: [example.com/hold]}'), destroy, ['metadata.deletionTimestamp']],

  // Order
  ['swapped variables', deployment({ main: 'env: [{name: A, value: a}, {name: B, value: b}]' }), swap(`${MAIN_POINTER}/env`), []],
  ['swapped variables that refer to each other', deployment({ main: 'env: [{name: A, value: a}, {name: B, value: $(A)}]' }), swap(`${MAIN_POINTER}/env`), [`${MAIN}.env`]],
  ['swapped arguments', deployment({ main: 'args: [a, b]' }), swap(`${MAIN_POINTER}/args`), [`${MAIN}.args`]],
  ['swapped variable sources', deployment({ main: 'envFrom: [{configMapRef: {name: a}}, {configMapRef: {name: b}}]' }), swap(`${MAIN_POINTER}/envFrom`), [`${MAIN}.envFrom`]],
  ['swapped mutating webhooks', webhooks('Mutating', hook('a'), hook('b')), swap('/webhooks'), ['webhooks']],
  ['swapped verbs', role, swap('/rules/0/verbs'), []],
  ['swapped ports', service('', '{name: a, port: 1}, {name: b, port: 2}'), swap('/spec/ports'), []],
  ['swapped steps', widget('steps: [a, b]'), swap('/spec/steps'), ['spec.steps']],
  ['swapped sets', widget('tags: [a, b], listeners: [{id: a}, {id: b}]'), [swap('/spec/tags'), swap('/spec/listeners')], []],
  ['the first of two aliases for one address', deployment({ podSpec: 'hostAliases: [{ip: 192.0.2.1, hostnames: [a]}, {ip: 192.0.2.1, hostnames: [b]}]' }), remove('/spec/template/spec/hostAliases/0'), [`${POD}.hostAliases`], [3]],

  // Networking and access
  ['an exposed Service', service(), merge('spec: {type: LoadBalancer}'), ['spec.type']],
  ['a chosen node port', service('type: NodePort'), chooseNodePort, ['spec.ports[name=http].nodePort']],
  ['a target port', service(), merge('spec: {ports: [{port: 80, targetPort: 81}]}'), ['spec.ports[name=http].targetPort']],
  ['a port number', service(), operate({ op: 'replace', path: '/spec/ports/0/port', value: 81 }), ['spec.ports[name=http].port']],
  ['one more port', service(), merge('spec: {ports: [{name: debug, port: 81}]}'), ['spec.ports[port=81,protocol=TCP]']],
  ['a removed UDP port', service('', '{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}'), remove('/spec/ports/1'), ['spec.ports[port=53,protocol=UDP]']],
  ['another backend', ingress, operate({ op: 'replace', path: '/spec/rules/0/http/paths/0/backend/service/name', value: 'b' }), ['spec.rules[0].http.paths[0].backend.service.name']],
  ['a peer widened to every namespace', networking('NetworkPolicy', 'podSelector: {}, ingress: [{from: [{podSelector: {}}]}]'), operate({ op: 'add', path: '/spec/ingress/0/from/0/namespaceSelector', value: {} }), ['spec.ingress[0].from[0].namespaceSelector']],
  ['a budget that selects nothing', '{apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 0, selector: {}}}', remove('/spec/selector'), ['spec.selector']],
  ['one more verb', role, operate({ op: 'add', path: '/rules/0/verbs/-', value: 'delete' }), ['rules[0].verbs']],
  ['one more subject', binding, operate({ op: 'add', path: '/subjects/-', value: { kind: 'User', name: 'b' } }), ['subjects[name=b]']],

  // Data and metadata
  ['a Secret value from stringData', core('Secret', 'stringData: {a: sibling-secret-08}'), merge('stringData: {a: sibling-secret-09}'), ['data.a']],
  ['a Secret value from data', core('Secret', 'data: {a: YQ==}'), merge('data: {a: Yg==}'), ['data.a']],
  ['a removed Secret key', core('Secret', 'stringData: {a: b, c: d}'), remove('/data/a'), ['data.a']],
  ['a removed empty value', core('ConfigMap', 'data: {a: "", b: c}'), remove('/data/a'), ['data.a']],
  ['a trailing line break', core('ConfigMap', 'data: {a: "b\\n"}'), merge('data: {a: b}'), ['data.a']],
  ['a password in a file', core('ConfigMap', 'data: {app.ini: "a = b\\npassword = sibling-secret-10\\n"}'), merge('data: {app.ini: "a = b\\npassword = sibling-secret-11\\n"}'), ['data["app.ini"]']],
  ...[
    'requirepass sibling-secret-12',
    '<password>sibling-secret-13</password>',
    'app:sibling-secret-14@tcp(db:3306)/app',
    'login --token sibling-secret-15',
    'curl -s -u app:sibling-secret-16 example.com',
    'https://hooks.slack.com/services/T0/B0/sibling-secret-17',
  ].map((text) => [`a credential in ${text}`, core('ConfigMap'), merge(`data: {a: "${text}"}`), ['data.a']]),
  ['an added label', core('ConfigMap'), merge('metadata: {labels: {a: b}}', 'kubectl-label'), ['metadata.labels.a']],
  ['a removed annotation', core('ConfigMap', 'metadata: {annotations: {a: b}}'), remove('/metadata/annotations/a'), ['metadata.annotations.a']],
  ['a claim by another release', core('ConfigMap'), merge('metadata: {annotations: {meta.helm.sh/release-name: other}}'), ['metadata.annotations["meta.helm.sh/release-name"]']],

  // Custom resources
  ['a changed schema default', widget('size: 1'), merge('spec: {mode: slow}'), ['spec.mode']],
  ['a removed false', widget('size: 1, enabled: false'), remove('/spec/enabled'), ['spec.enabled']],
  ['a removed empty struct', widget('size: 1, selfSigned: {}'), remove('/spec/selfSigned'), ['spec.selfSigned']],
  ['a free-form addition', widget('free: {a: {b: 1}}'), merge('spec: {free: {a: {c: 2}}}'), ['spec.free.a.c']],
  ['a number turned text', widget('free: {a: 1}'), merge('spec: {free: {a: "1"}}'), ['spec.free.a']],
  ['a keyed item', widget('listeners: [{id: a}]'), merge('spec: {listeners: [{id: a}, {id: b}]}'), ['spec.listeners[id=b]']],
  ['one more set member', widget('tags: [a]'), merge('spec: {tags: [a, b]}'), ['spec.tags']],
];

/** The cases that Helm `major` can install, with objects whose names and API group start with `prefix`. */
export function siblingCases(prefix, major) {
  return table
    .filter(([, , , , majors = [major]]) => majors.includes(major))
    .map(([title, text, changes, drift], index) => {
      const object = yaml(text.replace('GROUP', `${prefix}.example.com`));
      const body = { ...object, metadata: { ...object.metadata, name: `${prefix}-${index}` } };
      return { title, body, changes: [changes].flat(), drift };
    });
}
