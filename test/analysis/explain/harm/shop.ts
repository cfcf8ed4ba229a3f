import { buildObservation } from '../../../../lab/builders/observation.js';
import { fieldDropped } from '../../../../src/analysis/explain/diagnoses/field-dropped.js';
import { harmfulUpgrade } from '../../../../src/analysis/explain/diagnoses/harm/harmful-upgrade.js';
import { findHarm, objectsToRead } from '../../../../src/analysis/explain/harm/find-harm.js';
import { nextUpgrade, pastUpgrades } from '../../../../src/analysis/explain/harm/upgrade.js';
import type { Problem } from '../../../../src/analysis/health/health.js';
import { consolidate } from '../../../../src/model/finding/consolidate.js';
import { withoutConsequences } from '../../../../src/model/finding/finding.js';
import { isObject } from '../../../../src/model/manifest/json.js';
import { identityOf, refOf } from '../../../../src/model/manifest/object-ref.js';

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const workload = (kind, name, { spec = {}, pod = {}, container = {}, annotations = undefined } = {}) =>
  object('apps/v1', kind, name, {
    spec: {
      template: {
        metadata: { annotations },
        spec: { containers: [{ name: 'main', image: 'example/app:1', ...container }], ...pod },
      },
      ...spec,
    },
  });

export const database = (name = 'db', { template = 'data', spec = {}, ...rest } = {}) =>
  workload('StatefulSet', name, {
    spec: { volumeClaimTemplates: [{ metadata: { name: template } }], ...spec },
    ...rest,
    container: { volumeMounts: [{ name: template, mountPath: '/data' }], ...rest['container'] },
  });

export const ingress = (name, host) => object('networking.k8s.io/v1', 'Ingress', name, { spec: { rules: [{ host }] } });
export const claim = (name, spec = {}, metadata = {}) =>
  object('v1', 'PersistentVolumeClaim', name, { spec }, metadata);
export const keep = { annotations: { 'helm.sh/resource-policy': 'keep' } };

const defaults = {
  fullnameOverride: '',
  tag: '1.0',
  replicas: 1,
  logLevel: 'info',
  workers: 2,
  databaseHost: 'localhost',
  resources: {},
  podAnnotations: {},
  service: { type: 'ClusterIP', loadBalancerIP: '' },
  ingress: { enabled: false, host: '' },
  persistence: { enabled: false, existingClaim: '', keep: false },
  autoscaling: { enabled: false, minReplicas: 1 },
};

const merge = (base, over) =>
  isObject(base) && isObject(over)
    ? { ...base, ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(base[key], value)])) }
    : over;

function render(values) {
  const { fullnameOverride, persistence, autoscaling, service } = values;
  const name = fullnameOverride || 'web';
  const storage = persistence.enabled
    ? { persistentVolumeClaim: { claimName: persistence.existingClaim || name } }
    : { emptyDir: {} };
  const env = { LOG: values.logLevel, WORKERS: values.workers, DB: values.databaseHost };
  const scaling = { scaleTargetRef: { kind: 'Deployment', name }, minReplicas: autoscaling.minReplicas };
  return [
    workload('Deployment', name, {
      spec: { replicas: autoscaling.enabled ? undefined : values.replicas },
      annotations: values.podAnnotations,
      pod: { volumes: [{ name: 'data', ...storage }] },
      container: {
        image: `example/app:${values.tag}`,
        resources: values.resources,
        env: Object.entries(env).map(([key, value]) => ({ name: key, value: String(value) })),
        volumeMounts: [{ name: 'data', mountPath: '/data' }],
      },
    }),
    object('v1', 'Service', name, {
      spec: { type: service.type, loadBalancerIP: service.loadBalancerIP || undefined },
    }),
    values.ingress.enabled && ingress(name, values.ingress.host),
    persistence.enabled && !persistence.existingClaim && claim(name, {}, persistence.keep ? keep : {}),
    autoscaling.enabled && object('autoscaling/v2', 'HorizontalPodAutoscaler', name, { spec: scaling }),
  ].filter(Boolean);
}

/** A revision of an ordinary chart with these supplied values. */
export const shop = (values = {}, rest = {}) => ({
  values,
  defaults,
  objects: render(merge(defaults, values)),
  ...rest,
});

/** The chart's next major version, which reads the `moved` values from under `server`. */
export function shopMoving(moved, values) {
  const split = (isMoved) =>
    Object.fromEntries(Object.entries(defaults).filter(([key]) => moved.includes(key) === isMoved));
  const read = Object.fromEntries(Object.entries(values).filter(([key]) => !moved.includes(key)));
  const objects = render(merge(merge(defaults, read), values.server ?? {}));
  return { values, defaults: { ...split(false), server: split(true) }, objects, chartVersion: '2.0.0' };
}

/** Of the objects that are asked about, the cluster holds those in `outside`. */
function surroundings(refs, { outside = [], volumes = [], mayRead = true }) {
  if (!mayRead) return { departed: new Map() };
  const find = (ref) => outside.find((each) => identityOf(refOf(each), 'shop') === identityOf(ref, 'shop')) ?? null;
  const all = (kind) => outside.filter((each) => each.kind === kind);
  const departed = new Map(refs.map((ref) => [identityOf(ref, 'shop'), find(ref)]));
  return { departed, volumes, claims: all('PersistentVolumeClaim'), ingresses: all('Ingress') };
}

/** What explain shows for a list of revisions, or for a spec with `outside`, `volumes`, `mayRead`, `problems`, `source` or `daysLater`. */
export async function explained(input) {
  const spec = Array.isArray(input) ? { revisions: input } : input;
  const seen = await buildObservation(spec);
  seen.now =
    spec.daysLater === undefined
      ? seen.now
      : new Date(Date.parse(seen.baseline.deployedAt) + spec.daysLater * 86_400_000);
  for (const each of seen.objects)
    each.live = spec.outside?.find((live) => identityOf(refOf(live), 'shop') === identityOf(each.ref)) ?? each.live;
  for (const each of seen.history.flatMap(({ objects }) => objects)) each.template = spec.source;
  const upgrades = pastUpgrades(seen);
  const around = surroundings(upgrades.flatMap(objectsToRead), spec);
  const problems = new Map<string, Problem>(Object.entries(spec.problems ?? {}));
  const harm = harmfulUpgrade.diagnose(seen, { upgrades, around, problems });
  return withoutConsequences(consolidate([...harm, ...fieldDropped.diagnose(seen)]));
}

/** What is predicted for the last of the revisions, from its objects alone. */
export async function predicted(revisions) {
  const seen = await buildObservation({ revisions: revisions.slice(0, -1), candidate: revisions.at(-1).objects });
  const upgrade = nextUpgrade(seen, seen.candidate);
  const around = surroundings(objectsToRead(upgrade), { outside: revisions.at(-2).objects });
  return withoutConsequences(consolidate(findHarm(upgrade, around, () => [])));
}
