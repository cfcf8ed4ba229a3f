import { expect, it } from 'vitest';
import { isNamedBy, otherReleaseOf, ownerChains } from '../../../src/remediation/engine/owners.js';

const object = (kind, name, metadata = {}, spec = {}) => ({
  apiVersion: /Pod|Claim/.test(kind) ? 'v1' : 'apps/v1',
  kind,
  metadata: { name, uid: name, ...metadata },
  spec,
});
const ownedBy = ({ apiVersion, kind, metadata }, uid = metadata.uid) => ({
  ownerReferences: [{ apiVersion, kind, name: metadata.name, uid, controller: true }],
});
const set = (name, claim) => object('StatefulSet', name, {}, { volumeClaimTemplates: [{ metadata: { name: claim } }] });
const web = object('Deployment', 'web');
const replicas = object('ReplicaSet', 'web-1', ownedBy(web));
const circle = object('ReplicaSet', 'circle', ownedBy(object('ReplicaSet', 'circle')));
const sets = [set('a-b', 'data'), set('b', 'data-a'), set('db', 'data')];
const cluster = {
  discovery: { resource: async () => ({}) },
  get: async ({ name }) => [web, replicas, circle].find(({ metadata }) => metadata.name === name),
  list: async () => sets,
};

it.each([
  ['a pod of a Deployment', object('Pod', 'p', ownedBy(replicas)), ['web']],
  ['a pod of an earlier owner of that name', object('Pod', 'p', ownedBy(replicas, 'older')), ['p']],
  ['a pod whose owners form a circle', object('Pod', 'p', ownedBy(circle)), ['circle']],
  ['a claim of a template', object('PersistentVolumeClaim', 'data-db-12'), ['db']],
  ['a claim that two templates give', object('PersistentVolumeClaim', 'data-a-b-0'), ['a-b', 'b']],
])('finds the last owners of %s', async (_name, live, expected) => {
  expect((await ownerChains(cluster, live, () => false)).map((chain) => chain.at(-1).metadata.name)).toEqual(expected);
});

it.each(['data-db', 'data-db-01', 'data-db-backup-0', 'logs-db-0', 'db-0'])(
  'does not take %s for a claim of db',
  (name) => {
    expect(isNamedBy(sets[2], { kind: 'PersistentVolumeClaim', name })).toBe(false);
  },
);

const helm = (name) => ({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': 'shop' });
const argo = (name) => ({ 'argocd.argoproj.io/tracking-id': `${name}:apps/Deployment:shop/web` });

it.each([
  ['Deployment', helm('web'), undefined],
  ['Deployment', helm('other'), 'shop/other'],
  ['Deployment', argo('other'), 'other'],
  ['Deployment', { ...helm('before-argo'), ...argo('web') }, undefined],
  ['ReplicaSet', helm('before-argo'), undefined],
])('gives a %s with %j to the other release %s', (kind, annotations, expected) => {
  expect(otherReleaseOf(object(kind, 'web', { annotations }), { namespace: 'shop', name: 'web' })).toBe(expected);
});
