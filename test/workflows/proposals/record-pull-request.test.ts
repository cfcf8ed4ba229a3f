import { expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { recordPullRequest } from '../../../src/workflows/proposals/record-pull-request.js';
import { requester } from '../../support/runs.js';
import { finishedRun } from './support.js';

const url = 'https://git.example/acme/deploy/pulls/1';
const down = () => Promise.reject(new KedgeError('unreachable', 'It does not answer.'));

async function record({ run = finishedRun(), state = 'open', change = undefined, save = async () => {} }) {
  const changes = [];
  const runs = { change: change ?? (async (_id, decide) => void changes.push(decide(finishedRun()))) };
  const proposed = { state: 'opened', run, pullRequest: { url, state }, person: requester, warnings: [] };
  const found = { run, journals: [{ run, save }], isStored: run.door === 'slack' };
  return { ...(await recordPullRequest(proposed, found, runs)), audit: changes.flatMap(({ audit }) => audit) };
}

it("audits the forge's link, and never one that only a journal holds", async () => {
  const run = finishedRun({ pullRequest: { url: 'https://forged.example', at: '' } });
  expect((await record({ run })).audit).toMatchObject([{ event: 'proposed', detail: url, person: requester }]);
  expect((await record({ run, state: null })).audit).toEqual([]);
});

it.each([
  ['Redis is down', { change: down }, 1],
  ["a terminal run's journal cannot be written", { run: finishedRun({ door: 'terminal' }), save: down }, 1],
  ['only Redis has taken it', { save: down }, 0],
])('still gives the link when %s', async (_name, facts, warnings) => {
  const recorded = await record(facts);
  expect(recorded).toMatchObject({ state: 'opened', pullRequest: { url } });
  expect(recorded.warnings).toHaveLength(warnings);
});
