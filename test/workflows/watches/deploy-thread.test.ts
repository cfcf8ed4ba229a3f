import { expect, it } from 'vitest';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { DeployCheck } from '../../../src/workflows/watches/deploy-check.js';
import { announceDeploy, checkRecovery } from '../../../src/workflows/watches/deploy-thread.js';
import { noProgress } from '../../../src/workflows/watches/release-progress.js';

const NOW = 1_000_000;
const web = (wanted) => ({ name: 'Deployment/web', health: { ref: { kind: 'Deployment' }, wanted, progress: '' } });
const job = { name: 'Job/seed', health: { ref: { kind: 'Job' }, wanted: 0, progress: 'complete' } };

/** What is said of a revision whose workloads have been ready for `seconds`, after a controller's `failed` ones. */
async function recovery(failed, number, seconds, { description = '', ...rollout } = {}) {
  const subject = { watched: { address: 'prod/shop/web', history: [] }, now: NOW, channel: 'C1' };
  const check = new DeployCheck(subject, noProgress, { foundAt: new Map() });
  for (const each of failed)
    await announceDeploy(check, 'failing', { uid: `u${each}`, number: each, retryDigest: 'a' }, async () => []);
  const revision = { ref: { uid: `u${number}`, number }, description };
  checkRecovery(
    check,
    { revision },
    { workloads: [web(1)], missing: [], ...rollout },
    { allReady: NOW - seconds * 1000 },
  );
  return check.messages.slice(failed.length).map(({ view }) => /is deployed, (.*)/.exec(renderTerminal(view))[1]);
}

const ready = ['and its workloads are ready'];
const podless = ['but Deployment/web has no pods'];
const rollback = { description: 'Rollback to 1' };

it.each([
  ['a later revision', [2], 3, 15, { workloads: [web(1), job] }, ready],
  ['pods that may be between two crashes', [2], 2, 15, {}, []],
  ["such pods of a controller's retry", [2, 3], 3, 15, {}, []],
  ['pods that stay ready', [2, 3], 3, 120, {}, ready],
  ['a workload that was scaled to 0', [2], 2, 120, { workloads: [web(0)] }, podless],
  ['a workload that was deleted', [2], 2, 120, { workloads: [job], missing: ['Deployment/web'] }, podless],
  ['a rollback', [2], 3, 15, rollback, ready],
  ['a rollback between tries that go untold', [2, 4], 5, 15, rollback, []],
])('says the right thing in the thread about %s', async (_, failed, number, seconds, more, expected) => {
  expect(await recovery(failed, number, seconds, more)).toEqual(expected);
});
