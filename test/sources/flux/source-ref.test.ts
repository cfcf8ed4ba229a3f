import { expect, it } from 'vitest';
import { recordOf } from '../../../src/sources/flux/links.js';
import { judgeSource } from '../../../src/sources/flux/source-ref.js';

const sha = '1'.repeat(40);
const hex = '2'.repeat(64);
const digest = `sha256:${hex}`;

const judge = (kind, ref, revision, chartVersion) =>
  judgeSource({ kind, spec: { ref }, status: { artifact: { revision } } }, chartVersion).state;

it.each([
  [{ tag: '1.0.0' }, `1.0.0@sha1:${sha}`, 'pinned'],
  [{ tag: '1.0.0', branch: 'master' }, `1.0.0/${sha}`, 'pinned'],
  [{ tag: 'app/v1@2' }, `app/v1@2@sha1:${sha}`, 'pinned'],
  [{ tag: 'app/v1' }, `app/v1/${sha}`, 'pinned'],
  [{ semver: '1.0.0' }, `v1.0.0@sha1:${sha}`, 'pinned'],
  [{ semver: '1.0.0', tag: 'v1.0.0' }, `v1.0.0@sha1:${sha}`, 'pinned'],
  [{ name: 'refs/tags/v1' }, `refs/tags/v1@sha1:${sha}`, 'pinned'],
  [{ name: 'refs/tags/v1', tag: 'v1' }, `v1@sha1:${sha}`, 'pinned'],
  [{ commit: sha }, `sha1:${sha}`, 'pinned'],
  [{ commit: sha }, `HEAD/${sha}`, 'pinned'],
  [{ commit: sha, branch: 'main' }, `main@sha1:${sha}`, 'pinned'],
  [{ tag: '1.0.0' }, undefined, 'unfetched'],
  [{ tag: '1.0.0' }, `master@sha1:${sha}`, 'astray'],
  [{ tag: '1.0.0' }, `sha1:${sha}`, 'astray'],
  [{ tag: '1.0.0' }, `HEAD/${sha}`, 'astray'],
  [{ commit: '3'.repeat(40) }, `sha1:${sha}`, 'astray'],
  [{ semver: '1.x' }, `2.0.0@sha1:${sha}`, 'astray'],
  [{ branch: 'main' }, `dev@sha1:${sha}`, 'astray'],
  [undefined, `master@sha1:${sha}`, 'moving'],
  [{ branch: 'feature/a' }, `feature/a/${sha}`, 'moving'],
  [{ semver: '>=1.0.0, <2' }, `1.4.0@sha1:${sha}`, 'moving'],
  [{ name: 'refs/pull/4/head' }, `refs/pull/4/head@sha1:${sha}`, 'moving'],
  [{ tag: '1.0.0', semver: '>=1.0.0' }, `1.4.0@sha1:${sha}`, 'overridden'],
  [{ tag: '1.0.0', commit: sha }, `sha1:${sha}`, 'overridden'],
  [{ semver: '1.0.0', name: 'refs/heads/main' }, undefined, 'overridden'],
])('a Git source with %j at %s is %s', (ref, revision, state) =>
  expect(judge('GitRepository', ref, revision)).toBe(state),
);

it.each([
  [{ tag: '1.0.0' }, `1.0.0@${digest}`, 'pinned'],
  [{ tag: '1.0.0' }, `1.0.0/${hex}`, 'pinned'],
  [{ tag: '1.0.0' }, hex, 'pinned'],
  [{ digest }, digest, 'pinned'],
  [{ digest, tag: '1.0.0' }, digest, 'pinned'],
  [{ digest, tag: '1.1.0' }, digest, 'overridden'],
  [{ semver: '*', tag: '1.0.0' }, `1.0.0@${digest}`, 'overridden'],
  [{ tag: '1.1.0' }, `1.0.0@${digest}`, 'astray'],
  [undefined, `latest@${digest}`, 'moving'],
  [{ tag: '1.0' }, `1.0@${digest}`, 'pinned'],
])('an OCI source of chart 1.0.0 with %j at %s is %s', (ref, revision, state) =>
  expect(judge('OCIRepository', ref, revision, '1.0.0')).toBe(state),
);

it.each([
  [{}, { namespace: 'flux', name: 'app' }],
  [{ targetNamespace: 'shop' }, { namespace: 'flux', name: 'shop-app' }],
  [
    { targetNamespace: 'shop', storageNamespace: 'shop', releaseName: 'web' },
    { namespace: 'shop', name: 'web' },
  ],
  [{ targetNamespace: 'n'.repeat(50) }, { namespace: 'flux', name: expect.stringMatching(/^n{40}-[\da-f]{12}$/) }],
  [{ kubeConfig: {} }, undefined],
])('a HelmRelease with %j keeps its record where Flux does', (spec, record) =>
  expect(recordOf({ metadata: { namespace: 'flux', name: 'app' }, spec })).toEqual(record),
);
