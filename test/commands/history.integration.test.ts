import { beforeAll, expect, it } from 'vitest';
import { runCommand } from '../support/in-process.js';
import { lab } from '../support/lab.js';
import { service } from '../support/objects.js';
import { writeRecords } from '../support/written-records.js';

let namespace;
const revisionsOf = async (name) => (await runCommand(['history', name, '-n', namespace])).json.revisions;

beforeAll(async () => {
  namespace = await lab.namespace('history');
  await writeRecords(namespace, {
    long: [{ number: 9 }, { number: 10 }, { number: 100, status: 'pending-upgrade' }],
    plain: [{ gzip: false }, { gzip: false, objects: [service()] }],
    failed: [{ status: 'failed', values: { password: 'plover-4471' }, description: 'Invalid value: "plover-4471"' }],
  });
  const chart = await lab.chart('apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: {{ .Values.a }} }\n');
  const upgrade = ['upgrade', '-i', 'mapped', chart, '-n', namespace, '--disable-openapi-validation', '--set'];
  await lab.helm(3, [...upgrade, 'a=one'], { HELM_DRIVER: 'configmap' });
  await lab.helm(4, [...upgrade, 'a=two'], { HELM_DRIVER: 'configmap' });
});

it('orders revisions as numbers', async () => {
  expect((await revisionsOf('long')).map(({ revision }) => revision)).toEqual([9, 10, 100]);
});

it("masks the release's secrets in a failure", async () => {
  expect(await revisionsOf('failed')).toMatchObject([{ description: 'Invalid value: "(masked)"' }]);
});

it.each([
  ['the ConfigMap driver', 'mapped', { object: 'ConfigMap/a', fields: [{ before: 'one', after: 'two' }] }],
  ['a record without gzip', 'plain', { object: 'Service/web', change: 'added' }],
])('reads %s', async (_what, name, change) => {
  expect((await revisionsOf(name)).map(({ status }) => status)).toEqual(['superseded', 'deployed']);
  expect((await runCommand(['diff', name, '-n', namespace])).json.objects).toMatchObject([change]);
});

it('lists releases of both drivers, pending and failed ones included', async () => {
  const { json, code } = await runCommand(['releases', '-n', namespace]);
  expect(json.releases.map(({ name, revision, status }) => `${name} ${revision} ${status}`)).toEqual([
    'failed 1 failed',
    'long 100 pending-upgrade',
    'mapped 2 deployed',
    'plain 2 deployed',
  ]);
  expect(code).toBe(0);
});

it('says where it looked when there is no release', async () => {
  expect((await runCommand(['releases', '-n', `${namespace}-none`])).text).toContain(`in namespace ${namespace}-none`);
});
