import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadConfig, noConfig } from '../../../src/platform/config/config.js';
import { repositoryFor } from '../../../src/platform/config/repositories.js';
import { folderWith } from '../../support/files.js';

const entry = {
  release: 'prod/shop/web',
  forge: 'github',
  url: 'https://github.com/acme/deploy',
  file: 'shop/prod.yaml',
  tokenEnv: 'GITHUB_TOKEN',
};
const web = { cluster: 'prod', namespace: 'shop', name: 'web' };

async function load(...entries) {
  const repositories = entries.map((each) => ({ ...entry, ...each }));
  const text = JSON.stringify({ version: 1, clusters: { prod: {} }, repositories });
  return loadConfig(join(await folderWith({ 'kedge.yaml': text }), 'kedge.yaml'));
}

it('takes the first entry that matches, by either namespace of a Flux release', async () => {
  const config = await load(
    { release: 'prod/flux-system/web', file: 'flux.yaml', path: 'spec.values' },
    { release: 'shop/w*', file: 'shop.yaml' },
    { release: 'web', file: 'any.yaml' },
  );
  expect(repositoryFor(config, { ...web, storageNamespace: 'flux-system' })).toMatchObject({
    file: 'flux.yaml',
    path: ['spec', 'values'],
  });
  expect(repositoryFor(config, web)).toMatchObject({ file: 'shop.yaml', path: [] });
  expect(repositoryFor(config, { ...web, namespace: 'blog' })).toMatchObject({ file: 'any.yaml' });
  expect(repositoryFor(config, { ...web, name: 'db' })).toBeUndefined();
  expect(repositoryFor(noConfig, web)).toBeUndefined();
});

it.each([
  [{ url: 'https://github.com/acme/deploy.git' }, entry],
  [{ url: 'https://GitHub.com/acme/deploy/' }, entry],
  [{ url: 'https://github.com/acme/deploy.git/' }, entry],
  [{ file: './shop/prod.yaml' }, entry],
  [{ forge: 'gitlab', url: 'https://git.example/a/b/c' }, { url: 'https://git.example/a/b/c' }],
  [{ forge: 'gitea', url: 'http://git.example:3000/git/a/b' }, { url: 'http://git.example:3000/git/a/b' }],
  [{ branch: 'release/1.x' }, { branch: 'release/1.x' }],
  [{ branch: 2027 }, { branch: '2027' }],
])('reads %j', async (written, read) => {
  expect((await load(written)).repositories).toMatchObject([read]);
});

it.each([
  [{ url: 'git@github.com:acme/deploy.git' }, 'url: is an SSH address'],
  [{ url: 'ssh://git@github.com/acme/deploy' }, 'url: is an SSH address'],
  [{ url: 'github.com/acme/deploy' }, "url: must be the repository's web address"],
  [{ url: 'https://github.com/acme' }, 'url: must name the owner and the repository'],
  [{ url: 'https://github.com/acme/deploy/blob/main/prod.yaml' }, "url: must end with the repository's name"],
  [{ forge: 'gitlab', url: 'https://gitlab.com/a/b/-/tree/main' }, "url: must end with the repository's name"],
  [{ forge: 'gitea', url: 'https://git.example/a/b/src/branch/main' }, "url: must end with the repository's name"],
  [{ file: '../prod.yaml' }, 'file: must lie inside the repository'],
  [{ file: 'shop/../../prod.yaml' }, 'file: must lie inside the repository'],
  [{ file: '/etc/prod.yaml' }, 'file: must lie inside the repository'],
  [{ file: 'shop/' }, 'file: must be the path of a file'],
  [{ file: 'shop\\prod.yaml' }, 'file: must be the path of a file'],
  [{ path: 'spec..values' }, 'path: "spec..values" is not a field path'],
  [{ branch: 'release/*' }, 'branch: must be the name of a branch'],
  [{ forge: 'bitbucket' }, 'forge: must be github, gitlab or gitea'],
  [{ release: 'prd/shop/web' }, 'release: names none of the clusters: prod'],
  [{ tokenEnv: undefined }, 'tokenEnv: is required'],
  [{ tokenEnv: '$GITHUB_TOKEN' }, 'tokenEnv: must be the name of an environment variable'],
])('refuses %j', async (written, message) => {
  await expect(load(written)).rejects.toThrow(`kedge.yaml:1: repositories[0].${message}`);
});

it.each([
  [{ tokenEnv: 'ghp_pasted0123' }, 'never the token itself'],
  [{ tokenEnv: 'glpat-pasted0123' }, 'never the token itself'],
  [{ token: 'ghp_pasted0123' }, 'token: unknown key'],
  [{ url: 'https://ghp_pasted0123@github.com/acme/deploy' }, 'must not hold a user or a token'],
  [{ url: 'https://github.com/acme/deploy?token=pasted0123' }, 'without ? or #'],
])('does not repeat the token in %j', async (written, complaint) => {
  const { message } = await load(written).catch((error) => error);
  expect(message).toContain(complaint);
  expect(message).not.toContain('pasted0123');
});
