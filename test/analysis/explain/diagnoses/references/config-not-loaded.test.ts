import { buildLive } from '../../../../../lab/builders/live-object.js';
import { buildObservation } from '../../../../../lab/builders/observation.js';
import { configNotLoaded } from '../../../../../src/analysis/explain/diagnoses/references/config-not-loaded.js';
import { changedWorkloads } from '../../../../../src/analysis/explain/references/changed-inputs.js';
import { configMap, deployment, secret } from '../../../../support/objects.js';
import { hotfix, PASSWORD, withMetadata } from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

/** Revision N is deployed at N o'clock. Helm last wrote the objects at 12, and a hand edit is at 15:30. */
const at = (hour) => new Date(Date.UTC(2026, 2, 1, 0, hour * 60)).toISOString();
const pod = (hour, name = 'web-1') => ({
  metadata: { name },
  status: { containerStatuses: [{ name: 'web', state: { running: { startedAt: at(hour) } } }] },
});

const envFrom = { envFrom: [{ configMapRef: { name: 'settings' } }] };
const byEnv = deployment({}, envFrom);
const byInit = deployment({ initContainers: [{ name: 'setup', ...envFrom }] });
const initialised = {
  metadata: { name: 'web-1' },
  status: { initContainerStatuses: [{ name: 'setup', state: { terminated: { startedAt: at(1.1) } } }] },
};
const byKey = (key, source = 'configMapKeyRef', name = 'settings') =>
  deployment({}, { env: [{ name: 'A', valueFrom: { [source]: { name, key } } }] });
const mounted = (mount = {}, volume = { configMap: { name: 'settings' } }) =>
  deployment({ volumes: [{ name: 'v', ...volume }] }, { volumeMounts: [{ name: 'v', ...mount }] });
const annotated = (annotations) => {
  const body = deployment({}, envFrom);
  body.spec.template.metadata.annotations = annotations;
  return body;
};
const withMode = (workload, mode, more = {}) => ({
  objects: [configMap({ mode, other: 'x' }), workload],
  values: { mode },
  ...more,
});
const changed = (workload = byEnv, more = {}) => ({
  revisions: [withMode(workload, 'old'), withMode(workload, 'new')],
  ...more,
});
const outside = (...keys) => ({
  revisions: [{ objects: [byKey('mode')] }],
  outside: [
    buildLive(
      configMap({ mode: 'a', other: 'b' }),
      { namespace: 'shop', name: 'x' },
      'csa',
      keys.map((key) => ({ ...hotfix, field: `data.${key}` })),
    ),
  ],
});

async function suspect({ revisions, status = { replicas: 1, updatedReplicas: 1 }, outside = [], ...spec }) {
  const timed = revisions.map((each, index) => ({ ...each, info: { last_deployed: at(index + 1) } }));
  const seen = await buildObservation({ revisions: timed, ...spec });
  const { live } = seen.objects.find(({ ref }) => ref.name === 'web');
  Object.assign(live, { status, metadata: { ...live.metadata, creationTimestamp: at(1) } });
  return [seen, changedWorkloads(seen, outside)];
}

async function diagnose({ pods = [pod(1.1)], ...spec }) {
  const [seen, workloads] = await suspect(spec);
  return configNotLoaded.diagnose(
    seen,
    workloads.map((each) => ({ ...each, pods })),
  );
}

const secretly = (password) => ({
  objects: [secret({ password }), byKey('password', 'secretKeyRef', 'login')],
  values: { password },
});
const thereAndBack = { revisions: ['old', 'new', 'old'].map((mode) => withMode(byEnv, mode)) };

// prettier-ignore
itReports(diagnose, {
  'a variable that a value changed': [changed(), { severity: 'warning', subject: 'Deployment/web', summary: says('old ConfigMap/settings', 'its pod did not restart'), cause: says('in revision 2', 'value mode changed'), evidence: says('reads mode of', 'environment variables', 'web-1'), remedies: ['restart object=Deployment/web'], advice: says('checksum') }],
  'a Secret by its key alone': [{ revisions: [secretly('first-one'), secretly(PASSWORD)] }, { summary: says('Secret/login'), cause: says('value password changed'), evidence: omits(PASSWORD) }],
  'a subPath mount': [changed(mounted({ subPath: 'mode' })), { severity: 'warning', evidence: says('subPath') }],
  'a projected file under another name': [changed(mounted({ subPath: 'app.conf' }, { projected: { sources: [{ configMap: { name: 'settings', items: [{ key: 'mode', path: 'app.conf' }] } }] } })), { severity: 'warning' }],
  "an init container's input as info": [changed(byInit, { pods: [initialised] }), { severity: 'info', summary: says('may still run') }],
  'only the pods that are older': [changed(byEnv, { pods: [pod(1.1), pod(3, 'web-2')] }), { summary: says('1 of its 2 pods'), evidence: omits('web-2') }],
  'a change that later upgrades did not roll out': [{ revisions: ['old', 'new', 'new'].map((mode) => withMode(byEnv, mode)) }, { cause: says('in revision 2') }],
  'a pod that started before a rollback': [{ ...thereAndBack, pods: [pod(2.5)] }, { cause: says('in revision 3') }],
  'a hand edit': [{ revisions: [withMode(byEnv, 'old')], edits: [hotfix] }, { severity: 'warning', cause: says('kubectl-edit wrote it'), advice: says('only if the new value is meant') }],
  'an object outside the release': [outside('mode'), { severity: 'warning' }],
  'as info where the write may have been to another key': [outside('mode', 'other'), { severity: 'info', cause: says('may have changed') }],
  'no restart that would replace no pod': [changed({ ...byEnv, kind: 'StatefulSet', spec: { ...byEnv.spec, updateStrategy: { type: 'OnDelete' } } }), { remedies: [], advice: says('delete them one at a time') }],
});

// prettier-ignore
itIsQuietAbout(async (spec) => (await suspect(spec))[1], {
  'an upgrade that changed no setting, without a request': { revisions: [withMode(byEnv, 'old'), withMode(byEnv, 'old')] },
  'a checksum': { revisions: ['old', 'new'].map((mode) => withMode(annotated({ checksum: mode }), mode)) },
  'a later upgrade that rolled the pods': { revisions: [...changed().revisions, withMode(deployment({}, { ...envFrom, image: 'web:2' }), 'new')] },
  'a restart since': changed(annotated({ 'kubectl.kubernetes.io/restartedAt': at(3) })),
  'Reloader': changed(withMetadata(byEnv, { annotations: { 'reloader.stakater.com/auto': 'true' } })),
  'Reloader for this one object': changed(withMetadata(byEnv, { annotations: { 'configmap.reloader.stakater.com/reload': 'a, settings' } })),
  'a key that no variable reads': changed(byKey('other')),
  'a key that a variable overrides': changed(deployment({}, { ...envFrom, env: [{ name: 'mode', value: 'fixed' }] })),
  'a key that is not mounted': changed(mounted({ subPath: 'other' })),
  'a plain mount, which the kubelet refreshes': changed(mounted()),
  "an init container's input, an upgrade later": { revisions: ['old', 'new', 'new'].map((mode) => withMode(byInit, mode)) },
  'a rollout under way': changed(byEnv, { status: { replicas: 2, updatedReplicas: 1 } }),
  'no pods': changed(byEnv, { status: {} }),
  'a failed upgrade': { revisions: [withMode(byEnv, 'old'), withMode(byEnv, 'new', { status: 'failed' })] },
  'a hotfix that was written into the record': { revisions: [withMode(byEnv, 'old'), withMode(byEnv, 'new', { description: 'Kedge keep-live@1.0.0, run a1, by Ann' })] },
  'an outside object whose other key was written': outside('other'),
});

itIsQuietAbout(diagnose, {
  'pods that started since': changed(byEnv, { pods: [pod(2.1)] }),
  'a pod that started in the second of the change': changed(byEnv, { pods: [pod(2)] }),
  'a change that was taken back': thereAndBack,
  'a container that is not running': changed(byEnv, { pods: [{ metadata: { name: 'web-1' } }] }),
});
