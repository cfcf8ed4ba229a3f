import { expect, it } from 'vitest';
import { possibleMaker } from '../../../src/analysis/health/makers.js';
import { job, object, web } from '../preflight/objects.js';
import { podsOf } from '../preflight/pods/support.js';

const rbac = (verb) => [
  object('rbac.authorization.k8s.io/v1', 'Role', 'r', { rules: [{ resources: ['secrets'], verbs: [verb] }] }),
  object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'r', {
    roleRef: { kind: 'Role', name: 'r' },
    subjects: [{ name: 'seeder' }],
  }),
  job({}, { serviceAccountName: 'seeder' }),
];

it.each([
  [
    'its Certificate',
    [object('cert-manager.io/v1', 'Certificate', 'c', { spec: { secretName: 'db-app' } })],
    'Certificate',
  ],
  [
    'another Certificate',
    [object('cert-manager.io/v1', 'Certificate', 'db', { spec: { secretName: 'tls' } })],
    undefined,
  ],
  ['an ExternalSecret', [object('external-secrets.io/v1', 'ExternalSecret', 'db-app')], 'ExternalSecret'],
  ["an operator's resource", [object('postgresql.cnpg.io/v1', 'Cluster', 'db')], 'Cluster'],
  ['a ServiceMonitor', [object('monitoring.coreos.com/v1', 'ServiceMonitor', 'db')], undefined],
  ['a Job that may create Secrets', rbac('create'), 'Job'],
  ['a Job that may only read them', rbac('get'), undefined],
  ['a Job that names it', [job({ args: ['--secret-name=db-app'] })], 'Job'],
])('who makes Secret/db-app, given %s', (_, objects, maker) => {
  const written = objects.map((body) => ({
    name: body.kind,
    body,
    isCustom: !/^(batch|rbac)/.test(body.apiVersion),
    pods: podsOf(body),
  }));
  expect(possibleMaker({ kind: 'Secret', name: 'db-app', place: '' }, podsOf(web()), written)).toBe(maker);
});
