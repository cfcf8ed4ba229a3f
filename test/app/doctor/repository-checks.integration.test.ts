import { afterAll, beforeAll, expect, it } from 'vitest';
import { startGitHub } from '../../../lab/forges/github.js';
import { checkRepositories } from '../../../src/app/doctor/repository-checks.js';

let github;
let repository;
beforeAll(async () => {
  github = await startGitHub();
  repository = await github.createRepository({ 'prod.yaml': 'replicas: 1\n' });
});
afterAll(() => github.stop());

function check(changes, env = repository.env) {
  const entry = { ...repository.settings, release: 'shop/web', file: 'prod.yaml' };
  return checkRepositories({ repositories: changes.map((change) => ({ ...entry, ...change })) }, env);
}

it('says nothing without repositories', async () => {
  expect(await check([])).toEqual([]);
});

it('judges each entry by itself, only reads, and says that writing is unproven', async () => {
  const changes = [{}, { file: 'dev.yaml' }, { tokenEnv: 'UNSET' }, { tokenEnv: 'OLD' }];
  expect(await check(changes, { ...repository.env, OLD: 'revoked' })).toMatchObject([
    { name: 'repositories[0]', status: 'ok', detail: expect.stringContaining('can read prod.yaml on main') },
    { name: 'repositories[1]', status: 'failed', detail: expect.stringContaining('has no file dev.yaml') },
    { name: 'repositories[2]', status: 'failed', detail: 'UNSET is not set.' },
    { name: 'repositories[3]', status: 'failed', detail: expect.stringContaining('refused the token in OLD') },
    { name: 'writing', status: 'unchecked' },
  ]);
  expect(github.exchanges.filter(({ route }) => !route.startsWith('GET '))).toEqual([]);
});

it('warns of plain HTTP beyond this machine', async () => {
  // Without a token, nothing is sent.
  expect(await check([{ url: 'http://git.example/acme/deploy' }], {})).toMatchObject([
    { status: 'failed', detail: 'FORGE_TOKEN is not set.' },
    { status: 'warning', detail: 'The token in FORGE_TOKEN goes to git.example unencrypted.' },
  ]);
});
