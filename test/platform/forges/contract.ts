import { describe, expect, it, onTestFinished } from 'vitest';
import { startFaultyLink } from '../../../lab/forges/faulty-link.js';
import { describeError } from '../../../src/base/errors.js';
import { limits } from '../../../src/base/limits.js';
import { openForge } from '../../../src/platform/forges/open-forge.js';

export const FILE = 'shop/prod.yaml';
export const BRANCH = 'kedge/run-1';
const BEFORE = 'replicas: 1\n';
const AFTER = 'replicas: 2\n';

/** No test waits for another process by the clock. */
const open = (settings, env) => openForge(settings, env, { pauseMs: 1 });

/** A new repository, and a proposal to change its file. */
export async function stageProposal(lab, files = {}) {
  const repository = await lab.createRepository({ [FILE]: BEFORE, ...files });
  const forge = open(repository.settings, repository.env);
  const proposal = { base: await forge.readFile(FILE), text: AFTER, branch: BRANCH, title: 'Scale', body: 'Why' };
  return {
    repository,
    forge,
    proposal,
    withToken: (token) => open(repository.settings, { [repository.settings.tokenEnv]: token }),
    async through(decide, root) {
      const link = await startFaultyLink(repository.settings.url, decide, root);
      onTestFinished(link.stop);
      return open({ ...repository.settings, url: link.url }, repository.env);
    },
  };
}

/** The code, and all that a person reads. */
export const failureOf = (work) =>
  work.then(
    (value) => ({ value }),
    (error) => ({ code: error.code, says: describeError(error) }),
  );
export const fails = (code, words) => ({ code, says: expect.stringContaining(words) });

/** Stages a fault once, at one step. */
function onceAt(wanted, fault) {
  let isSpent = false;
  return ({ step }) => {
    if (step !== wanted || isSpent) return undefined;
    isSpent = true;
    return fault();
  };
}

async function expectOnePullRequest({ repository, proposal }) {
  expect(await repository.pullRequests()).toMatchObject([{ state: 'open', branch: BRANCH, base: 'main' }]);
  const [, parent] = await repository.log(BRANCH);
  const log = await repository.log();
  expect(log.slice(0, log.indexOf(proposal.base.commit) + 1)).toContain(parent);
  expect(await repository.read(FILE, BRANCH)).toBe(AFTER);
  expect(await repository.read(FILE)).toBe(BEFORE);
}

async function expectNothingMade({ repository }) {
  expect(await repository.branches()).toEqual(['main']);
  expect(await repository.pullRequests()).toEqual([]);
}

/** What every forge must do. `lab` gives the running one, and `many` is more pull requests than a page holds. */
export function describeForgeContract(lab, { many, isGitLab = false }) {
  // GitLab makes the branch with its commit.
  const steps = [...(isGitLab ? [] : ['branch']), 'commit', 'pull request'];
  const stage = (files) => stageProposal(lab(), files);

  describe('reading', () => {
    it('reads the default branch, or the one that is named', async () => {
      const { repository, forge, proposal } = await stage();
      await repository.commit({ [FILE]: AFTER, 'top.yaml': '' }, 'release/1.x');
      const [commit] = await repository.log();
      expect(proposal.base).toMatchObject({ path: FILE, branch: 'main', text: BEFORE, commit });
      expect(await forge.readFile(FILE, 'release/1.x')).toMatchObject({ branch: 'release/1.x', text: AFTER });
      expect(await forge.readFile('top.yaml', 'release/1.x')).toMatchObject({ text: '' });
    });

    it('says what is missing, and what is no text file', async () => {
      const { forge } = await stage({
        'link.yaml': { link: FILE },
        'latin1.yaml': Buffer.from('city: Köln\n', 'latin1'),
        'large.yaml': '#'.repeat(limits.repositoryFileBytes + 1),
      });
      const read = (...args) => failureOf(forge.readFile(...args));
      expect(await read(FILE, 'trunk')).toEqual(fails('not-found', 'has no branch trunk.'));
      for (const path of ['shop/dev.yaml', 'blog/prod.yaml', `${FILE}/below`])
        expect(await read(path)).toEqual(fails('not-found', `has no file ${path} on the branch main.`));
      if (isGitLab) {
        expect(await read('shop')).toEqual(fails('not-found', 'has no file shop'));
        expect(await read('link.yaml')).toMatchObject({ value: { text: FILE } });
      } else {
        expect(await read('shop')).toEqual(fails('invalid-file', 'is a folder.'));
        expect(await read('link.yaml')).toEqual(fails('invalid-file', 'is a symbolic link.'));
      }
      expect(await read('latin1.yaml')).toEqual(fails('invalid-file', 'is not UTF-8 text.'));
      expect(await read('large.yaml')).toEqual(fails('limit', 'larger than the limit of 1 MiB.'));
    });

    it('tells a refused token from a repository that is missing or hidden', async () => {
      const { repository, withToken } = await stage();
      const misspelt = open({ ...repository.settings, url: `${repository.settings.url}x` }, repository.env);
      const hidden = fails('not-found', 'A token without access looks the same');
      for (const ask of [(forge) => forge.readFile(FILE), (forge) => forge.findPullRequest(BRANCH)]) {
        expect(await failureOf(ask(withToken('revoked')))).toEqual(
          fails('forbidden', 'refused the token in FORGE_TOKEN'),
        );
        expect(await failureOf(ask(withToken(repository.tokens.stranger)))).toEqual(hidden);
        expect(await failureOf(ask(misspelt))).toEqual(hidden);
      }
    });
  });

  describe('opening', () => {
    it('makes one commit on the file that was read, and leaves a protected base branch alone', async () => {
      const staged = await stage();
      const { repository, forge, proposal } = staged;
      await repository.commit({ 'README.md': 'Later' });
      await repository.protect('main');
      const log = await repository.log();
      expect(await forge.findPullRequest(BRANCH)).toBeUndefined();
      const opened = await forge.openPullRequest(proposal);
      const [{ url, title, body }] = await repository.pullRequests();
      expect({ ...opened, title, body }).toEqual({ url, state: 'open', isNew: true, title: 'Scale', body: 'Why' });
      await expectOnePullRequest(staged);
      expect(await repository.log()).toEqual(log);
    });

    it('keeps every byte of a file with an odd name, on a base branch with a slash', async () => {
      const { repository, proposal } = await stage();
      const [path, branch] = ['values ü/a+b #1%20.yaml', 'release/1.x'];
      const text = '\ufeff# Größe 🚀\r\nreplicas: 1\r\nlast: no line end';
      await repository.commit({ [path]: text }, branch);
      const forge = open({ ...repository.settings, branch }, repository.env);
      const base = await forge.readFile(path, branch);
      expect(base.text).toBe(text);
      const { url } = await forge.openPullRequest({ ...proposal, base, text: text.replace('1', '2') });
      expect(await repository.read(path, BRANCH)).toBe(text.replace('1', '2'));
      expect(await repository.pullRequests()).toMatchObject([{ base: branch }]);
      expect(await forge.findPullRequest(BRANCH)).toEqual({ url, state: 'open' });
    });

    it('refuses the base branch, a change of nothing, and a file that has moved on', async () => {
      const staged = await stage();
      const ask = (change) => failureOf(staged.forge.openPullRequest({ ...staged.proposal, ...change }));
      expect(await ask({ branch: 'main' })).toEqual(fails('refused', 'does not write to the base branch'));
      expect(await ask({ text: BEFORE })).toEqual(fails('refused', 'already says this'));
      expect(await staged.repository.log()).toHaveLength(1);
      await staged.repository.commit({ [FILE]: 'replicas: 5\n' });
      expect(await ask({})).toEqual(fails('conflict', `${FILE} has changed on main`));
      await expectNothingMade(staged);
    });

    it('leaves nothing where the token may only read, or the branch is protected', async () => {
      const staged = await stage();
      const { repository, forge, proposal, withToken } = staged;
      expect(await failureOf(withToken(repository.tokens.read).openPullRequest(proposal))).toEqual(
        fails('forbidden', `does not allow the token in FORGE_TOKEN to create the branch ${BRANCH}`),
      );
      await repository.protect('kedge/*');
      const { says } = await failureOf(forge.openPullRequest(proposal));
      expect(says).toMatch(/Nothing is left in the repository\..*branch rule/);
      await expectNothingMade(staged);
    });
  });

  describe('one pull request for a branch', () => {
    it.each([
      ['open', () => {}],
      ['merged', (repository) => repository.merge(1)],
      ['closed', (repository) => repository.close(1)],
    ])('gives the first one again once it is %s', async (state, change) => {
      const { repository, forge, proposal } = await stage();
      const { url } = await forge.openPullRequest(proposal);
      await change(repository);
      expect(await forge.openPullRequest(proposal)).toEqual({ url, state, isNew: false });
      expect(await forge.findPullRequest(BRANCH)).toEqual({ url, state });
      expect(await repository.pullRequests()).toHaveLength(1);
      expect(await repository.branches()).toEqual(state === 'merged' ? ['main'] : [BRANCH, 'main']);
    });

    it('opens one when four ask at once', async () => {
      const { repository, proposal } = await stage();
      const ask = () => openForge(repository.settings, repository.env).openPullRequest(proposal);
      const answers = await Promise.all([ask(), ask(), ask(), ask()]);
      const stillOpen = (await repository.pullRequests()).filter(({ state }) => state === 'open');
      expect(answers.map(({ url }) => [url])).toEqual(Array(4).fill(stillOpen.map(({ url }) => url)));
      expect(answers.filter(({ isNew }) => isNew)).toHaveLength(1);
      expect(await repository.log(BRANCH)).toHaveLength(2);
    });

    it.each(steps)('gives way to a process that overtakes it at the %s', async (step) => {
      const staged = await stage();
      const overtake = async () => void (await staged.forge.openPullRequest(staged.proposal));
      const slow = await staged.through(onceAt(step, overtake));
      expect(await slow.openPullRequest(staged.proposal)).toMatchObject({ state: 'open', isNew: false });
      await expectOnePullRequest(staged);
    });

    it('takes its branch back if the other one was merged meanwhile', async () => {
      const { repository, forge, proposal, through } = await stage();
      const overtake = async () => {
        await forge.openPullRequest(proposal);
        await repository.merge(1);
      };
      const slow = await through(onceAt(steps[0], overtake));
      expect(await slow.openPullRequest(proposal)).toMatchObject({ state: 'merged', isNew: false });
      expect(await repository.branches()).toEqual(['main']);
    });

    it('closes its own if the forge lets a second one through', async () => {
      const { repository, forge, proposal, through } = await stage();
      // A forge lets it through every time only if the first goes to another base.
      await repository.commit({}, 'other');
      const rival = { ...proposal, base: await forge.readFile(FILE, 'other') };
      const slow = await through(onceAt('pull request', async () => void (await forge.openPullRequest(rival))));
      const answer = await slow.openPullRequest(proposal);
      const pulls = await repository.pullRequests();
      expect(pulls).toMatchObject([{ state: 'open' }, { state: 'closed' }]);
      expect(answer).toEqual({ url: pulls[0].url, state: 'open', isNew: false });
    });

    it("takes no fork's branch for its own, and finds its own behind many others", async () => {
      const { repository, forge, proposal } = await stage();
      await repository.openPullRequest(BRANCH, { fromFork: true });
      const { url, isNew } = await forge.openPullRequest(proposal);
      expect(isNew).toBe(true);
      await repository.merge(2);
      for (let number = 0; number < many; number++) await repository.openPullRequest(`${BRANCH}${number}`);
      expect(await forge.findPullRequest(BRANCH)).toEqual({ url, state: 'merged' });
    }, 600_000);
  });

  describe('after a failure', () => {
    it.each(steps)('finishes although the answer about the %s is lost', async (step) => {
      const staged = await stage();
      const forge = await staged.through(onceAt(step, () => 'lose-answer'));
      expect(await forge.openPullRequest(staged.proposal)).toMatchObject({ state: 'open', isNew: true });
      await expectOnePullRequest(staged);
    });

    it.each(steps)('says what is left when the forge goes down after the %s, and goes on from there', async (last) => {
      const words =
        last === 'pull request'
          ? 'the pull request may have been opened'
          : `The branch ${BRANCH} may be left, without a pull request.`;
      const staged = await stage();
      const { repository, forge, proposal } = staged;
      let isDown = false;
      const failing = await staged.through(({ step }) => {
        if (isDown) return 'cut';
        isDown = step === last;
        return isDown ? 'lose-answer' : undefined;
      });
      expect(await failureOf(failing.openPullRequest(proposal))).toEqual(fails('unreachable', words));
      await repository.commit({ 'README.md': 'Later' });
      const again = await forge.openPullRequest({ ...proposal, base: await forge.readFile(FILE) });
      expect(again.isNew).toBe(last !== 'pull request');
      await expectOnePullRequest(staged);
    });

    it.each(steps)('leaves nothing when the forge fails at the %s', async (failing) => {
      const staged = await stage();
      const forge = await staged.through(({ step }) => (step === failing ? 500 : undefined));
      expect(await failureOf(forge.openPullRequest(staged.proposal))).toEqual(
        fails('unreachable', 'HTTP 500: Staged. Nothing is left in the repository.'),
      );
      await expectNothingMade(staged);
    });

    it('says that the branch is left when it cannot delete it', async () => {
      const { repository, proposal, through } = await stage();
      const forge = await through(({ step }) => (['pull request', 'clean-up'].includes(step) ? 403 : undefined));
      expect(await failureOf(forge.openPullRequest(proposal))).toEqual(fails('forbidden', `${BRANCH} may be left`));
      expect(await repository.branches()).toEqual([BRANCH, 'main']);
    });

    it('makes an empty branch anew if the file has changed since it was left', async () => {
      const { repository, forge, proposal } = await stage({ [FILE]: 'replicas: 0\n' });
      await repository.commit({}, BRANCH);
      await repository.commit({ [FILE]: BEFORE });
      const fresh = { ...proposal, base: await forge.readFile(FILE) };
      await forge.openPullRequest(fresh);
      await expectOnePullRequest({ repository, proposal: fresh });
    });

    it.each([
      ['another text', { [FILE]: 'replicas: 9\n' }],
      ['another file', { 'notes.md': 'Mine' }],
      ['the proposed text and another file', { [FILE]: AFTER, 'notes.md': 'Mine' }],
    ])('does not touch a branch that holds %s', async (_what, files) => {
      const { repository, forge, proposal } = await stage();
      await repository.commit(files, BRANCH);
      const log = await repository.log(BRANCH);
      expect(await failureOf(forge.openPullRequest(proposal))).toEqual(fails('conflict', 'holds other changes'));
      expect(await repository.log(BRANCH)).toEqual(log);
      expect(await repository.pullRequests()).toEqual([]);
    });

    it('does not overwrite what someone commits just before it does', async () => {
      const { repository, proposal, through } = await stage();
      const forge = await through(onceAt('commit', () => repository.commit({ [FILE]: 'replicas: 9\n' }, BRANCH)));
      expect(await failureOf(forge.openPullRequest(proposal))).toEqual(fails('conflict', 'holds other changes'));
      expect(await repository.read(FILE, BRANCH)).toBe('replicas: 9\n');
    });

    it.runIf(isGitLab)('does not overwrite what reaches the base branch just before it commits', async () => {
      const staged = await stage();
      const forge = await staged.through(onceAt('commit', () => staged.repository.commit({ [FILE]: 'replicas: 9\n' })));
      expect(await failureOf(forge.openPullRequest(staged.proposal))).toEqual(fails('rejected', 'file has changed'));
      await expectNothingMade(staged);
    });

    it('does not delete its branch once someone has added to it', async () => {
      const { repository, proposal, through } = await stage();
      const addAndFail = () => repository.commit({ 'notes.md': 'Mine' }, BRANCH).then(() => 500);
      const forge = await through(onceAt('pull request', addAndFail));
      expect(await failureOf(forge.openPullRequest(proposal))).toEqual(fails('unreachable', `${BRANCH} is left`));
      expect(await repository.read('notes.md', BRANCH)).toBe('Mine');
    });
  });
}
