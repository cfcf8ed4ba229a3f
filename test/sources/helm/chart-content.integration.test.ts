import { expect, it } from 'vitest';
import { newNamespace } from '../../analysis/drift/support.js';
import { codesOf, findingsOf } from '../../e2e/incidents/failed-upgrade-support.js';
import { lab } from '../../support/lab.js';

const chartWith = (size) =>
  lab.folder({
    'Chart.yaml':
      'apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: db, version: 1.0.0, condition: db.enabled}]',
    'values.yaml': `db: {enabled: true}\nglobal: {zone: a}\nunset: null\nsize: ${size}`,
    'charts/db/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
    'charts/db/values.yaml': 'disk: 1',
  });

it('takes neither --reuse-values nor a switched subchart for a change of the chart', async () => {
  const namespace = await newNamespace('content');
  const findingsAfter = async (size, ...flags) => {
    await lab.helm(4, ['upgrade', '--install', 'app', await chartWith(size), '-n', namespace, ...flags]);
    return findingsOf(`${namespace}/app`);
  };
  await findingsAfter(1, '--set', 'db.disk=2,global.zone=b');
  expect(await findingsAfter(1, '--reuse-values', '--set', 'db.disk=3')).toEqual([]);
  expect(await findingsAfter(1, '--set', 'db.enabled=false')).toEqual([]);
  const findings = await findingsAfter(2, '--set', 'db.enabled=false');
  expect(codesOf(findings)).toEqual(['chart-changed-in-place']);
  expect(findings[0].evidence).toContain('Default values that differ: size.');
});
