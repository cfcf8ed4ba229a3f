import { beforeAll, expect, it } from 'vitest';
import { runCommand } from '../support/in-process.js';
import { lab } from '../support/lab.js';
import { deployment, service } from '../support/objects.js';
import { writeRecords } from '../support/written-records.js';

let namespace;
const blame = (name, ...words) => runCommand(['blame', `${namespace}/${name}`, ...words]);
const image = 'spec.template.spec.containers[name=web].image';
const tagged = (tag, rest = {}) => ({ values: { tag }, objects: [deployment({}, { image: `web:${tag}` })], ...rest });
const scaled = (replicas, values) => ({ values, objects: [{ ...deployment(), spec: { replicas } }] });

beforeAll(async () => {
  namespace = await lab.namespace('blame');
  const env = [{ name: 'DB_PASSWORD', value: 'pw' }];
  await writeRecords(namespace, {
    app: [
      { values: { ip: '192.0.2.1' }, objects: [service({ loadBalancerIP: '192.0.2.1' }), deployment({}, { env })] },
      { values: { ip: '' }, objects: [service(), deployment()] },
      { values: { ip: '' }, objects: [service({ type: 'NodePort' })], chartVersion: '2.0.0' },
    ],
    pruned: [tagged('1.1', { number: 5 }), tagged('1.2', { number: 8 })],
    failed: [tagged('1.1'), tagged('1.2', { status: 'failed' }), tagged('1.2'), tagged('1.3', { status: 'failed' })],
    back: [tagged('1.1'), tagged('1.2'), tagged('1.1', { description: 'Rollback to 1' })],
    corrupt: [tagged('1.1'), { bytes: Buffer.from('?') }, tagged('1.2')],
    unset: [tagged('1.1'), tagged('1.0', { values: {} })],
    scaled: [scaled(1, {}), scaled(3, { replicaCount: 3 })],
    chance: [scaled(1, {}), scaled(3, { retries: 3 })],
    lookup: [scaled(1, {}), scaled(3, {})],
  });
});

it('names the revision and input of each field, the newest change first', async () => {
  const { json, text } = await blame('app', 'Service/web');
  expect(json.fields.slice(0, 2)).toMatchObject([
    { path: 'spec.type', revision: 3, input: expect.stringContaining('the chart changed from 1.0.0 to 2.0.0') },
    { path: 'spec.loadBalancerIP', change: 'removed', revision: 2, input: 'the supplied value ip became empty' },
  ]);
  expect(json.fields.find(({ path }) => path === 'spec.ports[name=http].port')).toMatchObject({
    revision: 1,
    certain: true,
  });
  expect(text).toContain('spec.loadBalancerIP removed, was 192.0.2.1');
});

it('accepts every path that it prints', async () => {
  for (const entry of (await blame('app', 'Service/web')).json.fields)
    expect((await blame('app', 'Service/web', entry.path)).json.fields).toEqual([entry]);
});

it('finds an object that has left the release, and masks a field within a removed item', async () => {
  const { json } = await blame('app', 'Deployment/web', 'spec.template.spec.containers[0].env[0].value');
  expect(json.fields).toMatchObject([{ revision: 2, change: 'removed', before: '(masked)' }]);
  expect(json.notes).toEqual(['Revision 3 has no such object.']);
});

it('claims no more than a pruned history shows', async () => {
  const when = async (field) => (await blame('pruned', 'Deployment/web', field)).json.fields[0].when;
  expect(await when(image)).toBe('after revision 5, at or before revision 8');
  expect(await when('spec.selector')).toBe('at or before revision 5');
});

it('takes a corrupt record for a gap, and exits with 1', async () => {
  const { json, code } = await blame('corrupt', 'Deployment/web', image);
  expect(json).toMatchObject({
    fields: [{ revision: 3, certain: false }],
    notes: [expect.stringContaining('corrupt')],
  });
  expect(code).toBe(1);
});

it('blames the revision that took effect, and mentions those that failed', async () => {
  const { json } = await blame('failed', 'Deployment/web', image);
  expect(json.fields).toMatchObject([{ revision: 3, certain: true, note: 'first tried in revision 2 (failed)' }]);
  expect(json.notes).toEqual([expect.stringContaining('revision 4 (failed)')]);
});

it.each([
  ['back', image, 'a rollback to revision 1, in which the supplied value tag changed'],
  ['unset', image, 'the supplied value tag went missing'],
  ['scaled', 'spec.replicas', 'the supplied value replicaCount was set'],
  [
    'chance',
    'spec.replicas',
    'the exact cause is unknown: supplied values changed (retries), but none matches the field',
  ],
  ['lookup', 'spec.replicas', 'the same stored chart and values rendered differently'],
])('gives the input for %s', async (name, field, input) => {
  expect((await blame(name, 'Deployment/web', field)).json.fields[0].input).toContain(input);
});
