import { expect, it } from 'vitest';
import { needsOf } from '../../../src/analysis/health/needs.js';
import { fromLogin, fromSettings, web } from '../preflight/objects.js';
import { templateOf } from '../preflight/pods/support.js';

const mounts = { volumeMounts: [{ name: 'files', mountPath: '/files' }] };
const volume = (source) => ({ volumes: [{ name: 'files', ...source }] });

it.each([
  [fromLogin('TOKEN'), {}, ['Secret login TOKEN']],
  [fromLogin('TOKEN', true), {}, []],
  [{}, { initContainers: [fromSettings] }, ['ConfigMap settings']],
  [mounts, volume({ secret: { secretName: 'tls', items: [{ key: 'ca' }] } }), ['Secret tls ca']],
  [
    mounts,
    volume({ projected: { sources: [{ configMap: { name: 'kube-root-ca.crt' } }, { secret: { name: 'tls' } }] } }),
    ['Secret tls'],
  ],
  [{}, volume({ secret: { secretName: 'unmounted' } }), []],
  [{}, volume({ persistentVolumeClaim: { claimName: 'data' } }), ['PersistentVolumeClaim data']],
  [{}, { serviceAccountName: 'default', imagePullSecrets: [{ name: 'registry' }] }, []],
  [{}, { serviceAccountName: 'runner', priorityClassName: 'high' }, ['ServiceAccount runner', 'PriorityClass high']],
])('%j in %j', (container, pod, needs) => {
  const found = needsOf(templateOf(web(container, {}, pod)));
  expect(found.map(({ kind, name, key = '' }) => `${kind} ${name} ${key}`.trim())).toEqual(needs);
});
