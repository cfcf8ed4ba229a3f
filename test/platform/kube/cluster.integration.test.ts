import { expect, it } from 'vitest';
import { admin, connect, defineKind, newNamespace } from '../../analysis/drift/support.js';
import { lab } from '../../support/lab.js';

/** A connection that has met the kind, and so has it in its cache. */
async function meetKind() {
  const group = `${await newNamespace('kinds')}.example.com`;
  await defineKind(group, 'Gadget', { type: 'object' });
  const cluster = await connect();
  const resource = await cluster.resourceOf({ apiVersion: `${group}/v1`, kind: 'Gadget' });
  const served = async () => (await admin.discovery.kindsIn(group)).map(({ apiVersion }) => apiVersion.split('/')[1]);
  return { cluster, resource, served, crd: `customresourcedefinition/gadgets.${group}` };
}

it('lists nothing of a kind whose CRD was deleted since it was met', async () => {
  const { cluster, resource, served, crd } = await meetKind();
  await lab.kubectl(['delete', crd]);
  await expect.poll(served).toEqual([]);
  expect(await cluster.list(resource)).toEqual([]);
});

it('does not take a kind that moved to another version for one without objects', async () => {
  const { cluster, resource, served, crd } = await meetKind();
  const patch = [
    { op: 'copy', from: '/spec/versions/0', path: '/spec/versions/-' },
    { op: 'replace', path: '/spec/versions/0/served', value: false },
    { op: 'replace', path: '/spec/versions/1/name', value: 'v2' },
    { op: 'replace', path: '/spec/versions/1/storage', value: false },
  ];
  await lab.kubectl(['patch', crd, '--type=json', '-p', JSON.stringify(patch)]);
  await expect.poll(served).toEqual(['v2']);
  await expect(cluster.list(resource)).rejects.toMatchObject({ code: 'not-found' });
});
