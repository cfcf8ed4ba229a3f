import { lab } from '../../support/lab.js';
import { writeRecords } from '../../support/written-records.js';

export const finding = (release, facts = {}) => ({
  cluster: 'prod',
  namespace: 'shop',
  release,
  code: 'live-drift',
  subject: 'Deployment/web spec.replicas',
  severity: 'warning',
  summary: 'Deployment/web spec.replicas is 5, recorded as 2.',
  cause: 'kubectl wrote it.',
  evidence: ['Compared with revision 1.'],
  driver: null,
  remedy: { runbook: 'reapply', inputs: { object: 'Deployment/web' }, label: 'Put it back' },
  alternatives: [],
  advice: null,
  ...facts,
});

export const scan = (findings, facts = {}) => ({
  cluster: 'prod',
  scope: '*',
  at: '2026-03-02T08:00:00.000Z',
  gaps: [],
  unchecked: [],
  releases: 10,
  findings,
  ...facts,
});

/** Releases of one ConfigMap each, whose live value has been changed by hand. */
export async function stageDrift(names) {
  const namespace = await lab.namespace('reports');
  const configMap = (name, mode) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { mode } });
  await writeRecords(
    namespace,
    Object.fromEntries(names.map((name) => [name, [{ objects: [configMap(name, 'safe')] }]])),
  );
  const items = names.map((name) => configMap(name, 'fast'));
  await lab.kubectl(
    ['-n', namespace, 'create', '--validate=false', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
  const set = (name, mode) =>
    lab.kubectl(['-n', namespace, 'patch', 'configmap', name, '-p', JSON.stringify({ data: { mode } })]);
  return { namespace, set };
}
