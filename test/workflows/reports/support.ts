import { lab } from '../../support/lab.js';
import { writeRecords } from '../../support/written-records.js';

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
