import { afterAll, beforeAll, expect, it } from 'vitest';
import { startGitea } from '../../../lab/forges/gitea.js';
import { describeForgeContract, stageProposal } from './contract.js';

let gitea;
beforeAll(async () => void (gitea = await startGitea()));
afterAll(() => gitea?.stop());

describeForgeContract(() => gitea, { many: 51 });

it('finds a Gitea that is served under a path', async () => {
  const { proposal, through } = await stageProposal(gitea);
  const forge = await through(() => undefined, '/tools/git');
  expect(await forge.openPullRequest(proposal)).toMatchObject({ state: 'open', isNew: true });
});
