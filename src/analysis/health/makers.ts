import { child, isObject, type JsonObject, listAt, objectAt, textAt, type Value } from '../../model/manifest/json.js';
import { groupOf, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import { everyContainer } from './containers.js';
import { dataKeysOf, type Need } from './needs.js';

/** A workload, and the pods that it makes. */
export interface PodSource {
  ref: ObjectRef;
  workload: JsonObject;
  /** The `metadata` and `spec` of one pod. */
  pod: JsonObject;
}

/** An object that the deploy writes, hook or not. */
export interface Written {
  name: string;
  body: JsonObject;
  isCustom: boolean;
  /** Undefined unless it makes pods. */
  pods?: PodSource;
}

const READERS =
  /^(monitoring\.coreos\.com\/\w+\/(\w+Monitor|PrometheusRule|Probe)|[^/]*(istio\.io|traefik[^/]*|gateway\.networking\.k8s\.io|keda\.sh|autoscaling\.k8s\.io|cilium\.io)\/.*)$/;
const FILLED_IN = /replicat|reflect|generat|inject|service-account\.name|mittwald/;

/** Whether it is a well-known custom resource for which no controller makes pods or Secrets. */
export function onlyReads({ apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return READERS.test(`${apiVersion}/${kind}`);
}

/** What in the deploy may make the needed object or key at run time, in place of Helm. `user` cannot: it waits for it. */
export function possibleMaker(need: Need, user: PodSource, written: readonly Written[]): string | undefined {
  const drivers = listAt(user.pod, 'spec', 'volumes').map((volume) => textAt(volume, 'csi', 'driver'));
  if (need.kind === 'Secret' && drivers.includes('secrets-store.csi.k8s.io')) return 'the Secrets Store CSI driver';
  const others = written.filter(({ pods }) => pods !== user);
  return (others.find((other) => asksFor(other, need)) ?? others.find((other) => mayCreate(other, need, written)))
    ?.name;
}

/** Whether it tells a controller to make the object. */
function asksFor({ body, isCustom, pods }: Written, need: Need): boolean {
  const { apiVersion, kind, name } = refOf(body);
  const annotations = objectAt(body, 'metadata', 'annotations');
  if (kind === need.kind && name === need.name) {
    const isEmpty = dataKeysOf(body).length === 0;
    const marks = Object.keys({ ...annotations, ...objectAt(body, 'metadata', 'labels') });
    return need.key !== undefined && (isEmpty || marks.some((mark) => FILLED_IN.test(mark)));
  }
  const isSecret = need.kind === 'Secret';
  const wantsCertificate = Object.keys(annotations).some((key) => /^cert-manager\.io\/|tls-acme$/.test(key));
  if (wantsCertificate && isSecret && mentions(body.spec, need.name) && !pods) return true;
  if (!isCustom)
    return isSecret && Object.entries(annotations).some(([key, value]) => /secret/.test(key) && value === need.name);
  switch (`${kind}.${groupOf(apiVersion)}`) {
    case 'Certificate.cert-manager.io':
      return isSecret && textAt(body, 'spec', 'secretName') === need.name;
    case 'ExternalSecret.external-secrets.io':
      return isSecret && (textAt(body, 'spec', 'target', 'name') ?? name) === need.name;
    case 'SealedSecret.bitnami.com':
      return isSecret && name === need.name;
    default:
      // Operators name what they make after the resource, as in `db-app` or `owner.db.credentials`.
      return (
        !onlyReads({ apiVersion, kind }) &&
        (mentions(body, need.name) || hasWord(need.name.replaceAll('-', ' '), name.replaceAll('-', ' ')))
      );
  }
}

/** Whether it runs a program that may write the object: one whose role allows that, or a Job that names it. */
function mayCreate({ pods }: Written, need: Need, written: readonly Written[]): boolean {
  if (!pods) return false;
  const bodies = written.map(({ body }) => body);
  const claims = listAt(pods.workload, 'spec', 'volumeClaimTemplates').map((each) => textAt(each, 'metadata', 'name'));
  if (
    need.kind === 'PersistentVolumeClaim' &&
    claims.some((claim) => need.name.startsWith(`${claim}-${pods.ref.name}-`))
  )
    return true;
  if (mayWrite(textAt(pods.pod, 'spec', 'serviceAccountName') ?? 'default', need, bodies)) return true;
  if (!['Job', 'CronJob', 'Pod'].includes(pods.ref.kind)) return false;
  const mounted = listAt(pods.pod, 'spec', 'volumes').map((volume) => textAt(volume, 'configMap', 'name'));
  const scripts = bodies.filter((body) => body.kind === 'ConfigMap' && mounted.includes(refOf(body).name));
  const words = everyContainer(pods.pod).map((container) => [
    ...listAt(container, 'command'),
    ...listAt(container, 'args'),
    ...listAt(container, 'env').map((variable) => child(variable, 'value') ?? null),
  ]);
  return mentions([words, scripts.map((script) => objectAt(script, 'data'))], need.name);
}

function mayWrite(account: string, { kind, key }: Need, bodies: readonly JsonObject[]): boolean {
  const resource = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  const verbs = key === undefined ? ['create'] : ['create', 'update', 'patch'];
  const allows = (rule: Value, field: string, wanted: string[]): boolean =>
    listAt(rule, field).some((entry) => entry === '*' || wanted.includes(String(entry)));
  return bodies
    .filter((body) => listAt(body, 'subjects').some((subject) => child(subject, 'name') === account))
    .some(({ roleRef }) => {
      const role = bodies.find(
        (body) => body.kind === child(roleRef, 'kind') && refOf(body).name === child(roleRef, 'name'),
      );
      if (!role) return ['cluster-admin', 'admin', 'edit'].includes(textAt(roleRef, 'name') ?? '');
      return listAt(role, 'rules').some(
        (rule) => allows(rule, 'resources', [resource]) && allows(rule, 'verbs', verbs),
      );
    });
}

function mentions(value: Value, name: string): boolean {
  if (typeof value === 'string') return value.includes(name) && value.split(/[^\w.-]+/).includes(name);
  const parts = Array.isArray(value) ? value : isObject(value) ? Object.values(value) : [];
  return parts.some((part) => mentions(part, name));
}

function hasWord(text: string, words: string): boolean {
  return ` ${text.replaceAll('.', ' ')} `.includes(` ${words.replaceAll('.', ' ')} `);
}
