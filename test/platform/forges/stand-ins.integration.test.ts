import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { checkAgainstDescription } from '../../../lab/forges/api-description.js';
import { startGitHub } from '../../../lab/forges/github.js';
import { startGitLab } from '../../../lab/forges/gitlab.js';
import { BRANCH, describeForgeContract, FILE, stageProposal } from './contract.js';

describe.each([
  ['GitHub', startGitHub, process.env.KEDGE_GITHUB_OPENAPI],
  ['GitLab', startGitLab, process.env.KEDGE_GITLAB_OPENAPI],
])('%s', (name, start, description) => {
  let standIn;
  beforeAll(async () => void (standIn = await start()));
  afterAll(() => standIn.stop());

  describeForgeContract(() => standIn, { many: 300, isGitLab: name === 'GitLab' });

  it('reads past a page of pull requests from forks', async () => {
    const { repository, forge, proposal } = await stageProposal(standIn);
    const { url } = await forge.openPullRequest(proposal);
    for (let fork = 0; fork < 250; fork++) await repository.openPullRequest(BRANCH, { fromFork: true });
    expect(await forge.findPullRequest(BRANCH)).toEqual({ url, state: 'open' });
  });

  // docs/forges.md says where to get the files.
  it.runIf(description)('kept to the published description in all of the above', async () => {
    const { problems, undescribed } = await checkAgainstDescription(description, standIn.exchanges);
    console.info(`${standIn.exchanges.length} exchanges. Not in ${description}:\n${undescribed.join('\n')}`);
    // GitLab's file calls these two texts. Its reference shows numbers, and Kedge takes both.
    expect(problems.filter((problem) => !/(source|target)_project_id: .*expected string/.test(problem))).toEqual([]);
  });
});

describe('GitLab alone', () => {
  async function stage(root) {
    const gitlab = await startGitLab(root);
    onTestFinished(gitlab.stop);
    return stageProposal(gitlab);
  }

  it('is found under a path, although that looks like a group', async () => {
    const { repository, forge, proposal } = await stage('/tools/gitlab');
    await forge.openPullRequest(proposal);
    expect(await repository.read(FILE, BRANCH)).toBe(proposal.text);
  });

  it('gets no line that it would run as a quick action', async () => {
    const { repository, forge, proposal } = await stage();
    await forge.openPullRequest({ ...proposal, body: '/approve\nReason: see shop/web\r\n\r/merge' });
    expect(await repository.pullRequests()).toMatchObject([{ body: ' /approve\nReason: see shop/web\n /merge' }]);
  });
});
