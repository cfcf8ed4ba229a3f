import { buildAttempt, buildObservation } from '../../../../lab/builders/observation.js';
import { KedgeError } from '../../../../src/base/errors.js';
import { configMap, deployment, service } from '../../../support/objects.js';

export const PASSWORD = 'hunter2-Zq81x';
export const forbidden = new KedgeError('forbidden', 'The account may not read it.');

export const memcached = { apiVersion: 'cache.example.com/v1alpha1', kind: 'Memcached', name: 'web' };

const writtenWith = (facts) => (spec) => ({
  ...spec,
  revisions: spec.revisions.map((each) => ({ ...each, ...facts })),
});
export const byFlux = writtenWith({ manager: 'helm-controller' });
export const byOperator = writtenWith({ ownerReferences: [memcached] });
export const byTerraform = writtenWith({ manager: 'terraform-provider-helm' });

/** One revision for each chart version. An object stands for a revision as it is. */
export const atVersions = (...versions) => ({
  revisions: versions.map((each) => (typeof each === 'string' ? { chartVersion: each } : each)),
});

export const expecting = (chartVersion, release = 'shop/web') => ({ expect: [{ release, chartVersion }] });

export const withMetadata = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } });

export const markedAs = (name) => ({
  object: 'ConfigMap/settings',
  field: 'metadata.annotations["meta.helm.sh/release-name"]',
  value: name,
});

/** The objects of an ordinary upgrade, which changes a ConfigMap and an image and leaves a Service alone. */
export const before = [configMap({ mode: 'old' }), deployment(), service()];
export const after = [configMap({ mode: 'new' }), deployment({}, { image: 'web:2' }), service()];
export const halfway = [after[0], before[1], service()];

/** Revision 1 is deployed and revision 2 failed with `error`. Unless `applied` says so, it changed nothing. */
export const failedUpgrade = (error, { from = before, to = after, good = {}, failed = {}, ...spec } = {}) => ({
  revisions: [
    { objects: from, ...good },
    { objects: to, status: 'failed', description: `Upgrade "web" failed: ${error}`, ...failed },
  ],
  ...spec,
});

export const hook = (event, phase = '') => ({ hooks: [{ kind: 'Job', name: 'migrate', events: [event], phase }] });

export const outage = { service: 'Service/web', evidence: 'Service/web selects app=shop. No pod has that label.' };

/** As Helm and the API server word them. */
export const errors = {
  timeout: 'context deadline exceeded',
  invalid:
    'cannot patch "web" with kind Deployment: Deployment.apps "web" is invalid: spec.replicas: Invalid value: -1: must be greater than or equal to 0',
  selector:
    'cannot patch "web" with kind Deployment: Deployment.apps "web" is invalid: spec.selector: Invalid value: {"matchLabels":{"app":"shop"}}: field is immutable',
  forceWithServerSide: 'invalid operation: cannot use server-side apply and force replace together',
  replaced: (name = 'web', ip = '') =>
    `failed to replace object: Service "${name}" is invalid: spec.clusterIP: Invalid value: "${ip}": field is immutable`,
  replacedClaim:
    'failed to replace object: PersistentVolumeClaim "logs" is invalid: spec: Forbidden: spec is immutable after creation except resources.requests for bound claims',
  conflict: (field = 'data.mode', object = 'shop/settings /v1, Kind=ConfigMap') =>
    `conflict occurred while applying object ${object}: Apply failed with 1 conflict: conflict with "kubectl-edit" using v1: .${field}`,
};

export const claim = (storageClassName) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'logs' },
  spec: { storageClassName },
});

export const hotfix = { object: 'ConfigMap/settings', field: 'data.mode', value: 'hotfix' };

/** The arguments of a diagnosis of failures. As in the product, there is no failure unless the newest revision failed. */
export async function observeFailed({ outages = [], ...spec }) {
  if (spec.revisions.at(-1).status !== 'failed') return [await buildObservation(spec), undefined];
  const { seen, attempt } = await buildAttempt(spec);
  return [seen, { ...attempt, outages }];
}

/** What is left when a `helm uninstall` overlaps a Kedge run. */
export const leftBehind = {
  revisions: [{ number: 3, objects: before, description: 'Kedge rollback, run r1, by ann' }],
  applied: [],
};
