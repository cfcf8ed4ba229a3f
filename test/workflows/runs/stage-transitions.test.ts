import { describe, expect, it } from 'vitest';
import { automaticRequester, resultOf } from '../../../src/model/run/run.js';
import { journalIdOf, undoIdsOf } from '../../../src/model/run/stages.js';
import { journalRunShape } from '../../../src/remediation/engine/journal/run-shape.js';
import { approvalsOfRun } from '../../../src/workflows/access/rules.js';
import { runShownTo } from '../../../src/workflows/access/shown-run.js';
import { upToDate } from '../../../src/workflows/runs/find-runs.js';
import { fromJournalRun, toJournalRun } from '../../../src/workflows/runs/journal-runs.js';
import { adoptJournal, followJournal, restoreStart } from '../../../src/workflows/runs/journal-transitions.js';
import { applyChange } from '../../../src/workflows/runs/run-change.js';
import { askAgain, awaitManualStep } from '../../../src/workflows/runs/stage-transitions.js';
import {
  answerManualStep,
  assertStillAsked,
  cancelRun,
  recordProgress,
} from '../../../src/workflows/runs/transitions.js';
import { journalToUndo } from '../../../src/workflows/runs/undone.js';
import { approver, requester, storedRun } from '../../support/runs.js';

const absent = { journal: 'absent' };
const planOf = (digest, facts = {}) => ({ ...storedRun().plan, digest, ...facts });
const stages = [
  { plan: planOf('one') },
  { manual: { name: 'Snapshot', text: 'Take one of tenant-7.' }, plan: planOf('two') },
  { manual: { name: 'Verify', text: 'Look.' }, plan: planOf('three') },
];
const change = (run, ...steps) => steps.reduce((now, step) => applyChange(now, step(now)), run);
const endedAs = (run, state, facts = {}) => ({
  ...toJournalRun(run),
  state,
  result: { ...resultOf('Its result.'), ...facts },
  finishedAt: new Date().toISOString(),
});
const end = (state, facts) => (run) => recordProgress(run, [], endedAs(run, state, facts));
const done = (run) => answerManualStep(run, 'done', requester, absent);
const start = () => ({ run: { state: 'running' } });

const first = storedRun({
  state: 'running',
  approvers: [approver],
  plan: stages[0].plan,
  stages,
  stage: 1,
  expiresInMs: 60_000,
});
const waiting = change(first, end('succeeded'), awaitManualStep);
const second = change(waiting, done, start);

it('goes on to the next stage after a success, with a journal of its own', () => {
  expect(waiting).toMatchObject({ state: 'awaiting-manual-step', stage: 2, plan: { digest: 'two' }, question: 1 });
  expect([waiting.finishedAt, journalIdOf(waiting), undoIdsOf(waiting)]).toEqual([undefined, `${first.id}-2`, []]);
});

it.each(['reverted', 'needs-attention', 'stale'])('stops when a stage ends %s, and says what stays', (state) => {
  const run = change(second, end(state));
  expect(run).toMatchObject({ state, stage: 2 });
  expect(run.result.message).toBe(
    'The run stopped in stage 2 of 3, and what stage 1 wrote stays in effect. Its result.',
  );
  expect(undoIdsOf(run)).toEqual([run.id]);
});

it('does not count as applied when the pods of a middle stage are not ready, and can undo that stage', () => {
  const run = change(second, end('needs-attention', { applied: true }));
  expect([run.result.applied, undoIdsOf(run)]).toEqual([undefined, [`${run.id}-2`, `${run.id}-1`]]);
});

it('starts no later stage once it was cancelled too late to stop this one', () => {
  const run = change(first, (now) => cancelRun(now, requester, absent), end('succeeded'));
  expect(run).toMatchObject({
    state: 'cancelled',
    result: { message: expect.stringContaining('Stage 2 wrote nothing.') },
  });
});

it('lets no Done count twice, or after its time', () => {
  const third = change(second, end('succeeded'), awaitManualStep);
  expect(() => assertStillAsked(third, waiting.question)).toThrow('has moved on');
  expect(() => done(second)).toThrow('does not wait for a manual step');
  expect(change({ ...waiting, expiresAt: '2020-01-01T00:00:00Z' }, done).state).toBe('expired');
});

it('forgets the approvals when it asks again, for the later stages too', () => {
  const fresh = {
    ...second,
    plan: planOf('new'),
    stages: stages.map((stage, index) => ({ ...stage, plan: planOf(`new-${index}`) })),
  };
  const run = change(second, (now) => askAgain(now, fresh));
  expect(run).toMatchObject({ state: 'awaiting-approval', approvers: [], question: 2 });
  expect(run.stages.map(({ plan }) => plan.digest)).toEqual(['one', 'new-1', 'new-2']);
  expect(run.stages[0].done.approvers).toEqual([approver]);
});

describe('the approvals that a run needs', () => {
  const environment = { approvals: 0, runbooks: {} };
  const empty = planOf('empty', { steps: [], checks: [] });

  it.each([
    ['a later stage is privileged', { stages: [stages[0], { plan: planOf('two', { privileged: true }) }] }, 1],
    ['no person asked', { requester: automaticRequester('alert Down') }, 1],
    [
      'no person asked, and it only looks',
      { requester: automaticRequester('alert Down'), stages: undefined, plan: empty },
      0,
    ],
    ['a person asked', {}, 0],
  ])('where %s', (_what, facts, needed) => {
    expect(approvalsOfRun(environment, { ...first, ...facts })).toBe(needed);
  });
});

describe('a Redis that is behind', () => {
  const found = (run) => ({ journal: 'found', run });

  it('goes on from a finished stage only with an approval of its own', () => {
    const adopt = (state) =>
      change({ ...first, state, approvers: [] }, (now) => adoptJournal(now, endedAs(first, 'succeeded')));
    expect(adopt('queued')).toMatchObject({ state: 'queued', stage: 2, finishedAt: undefined });
    expect(adopt('awaiting-approval')).toMatchObject({ state: 'needs-attention', stage: 1 });
  });

  it('takes no journal in place of a manual step', () => {
    const queued = change(first, end('succeeded'));
    const run = change(queued, (now) => followJournal(now, found({ ...toJournalRun(second), state: 'running' })));
    expect(run.state).toBe('needs-attention');
  });

  it('catches up with a later stage, and starts none after it', () => {
    const run = change({ ...first, state: 'queued' }, (now) => followJournal(now, found(endedAs(second, 'succeeded'))));
    expect(run).toMatchObject({ state: 'needs-attention', stage: 2 });
    expect(undoIdsOf(run)).toHaveLength(2);
  });

  it('is brought to the stage that a worker is executing, and never back from a later one', () => {
    expect(change(first, (now) => restoreStart(now, second))).toMatchObject({
      state: 'running',
      stage: 2,
      plan: { digest: 'two' },
    });
    expect(restoreStart(waiting, first)).toBeUndefined();
  });
});

describe('with a stage that cannot be undone', () => {
  const abortedAfter = (facts) => {
    const plan = planOf('two', { steps: second.plan.steps.map((step) => ({ ...step, irreversible: true, ...facts })) });
    const running = { ...second, stages: second.stages.with(1, { ...second.stages[1], plan }) };
    return change(running, end('succeeded'), awaitManualStep, (now) => cancelRun(now, requester, absent));
  };

  it('names it, and offers to undo the others', () => {
    const run = abortedAfter({ object: 'Job/backup' });
    expect([undoIdsOf(run), run.result.details.at(-1)]).toEqual([
      [`${run.id}-1`],
      expect.stringMatching(/^In effect from stage 2: .* That cannot be undone\.$/),
    ]);
    expect(() => journalToUndo({ run }, run.id)).toThrow(
      expect.objectContaining({ hint: `To take back all that can be: undo ${run.id}-1.` }),
    );
  });

  it('offers no undo of a stage that it has written over', () => {
    expect(undoIdsOf(abortedAfter({}))).toEqual([]);
  });
});

describe('a stage that a terminal finished after the worker gave up', () => {
  const journal = { cluster: { access: { readsFreeText: true } }, run: endedAs(first, 'succeeded') };

  it('is in effect, ends the run, and can be undone', () => {
    const run = upToDate(change(first, end('needs-attention')), journal);
    expect(run).toMatchObject({
      state: 'needs-attention',
      result: { message: expect.stringContaining('have not run') },
    });
    expect(journalToUndo({ run, isStored: true }, run.id)).toBe(`${run.id}-1`);
  });

  it('can be undone without Redis, but not while Redis holds the run as open', () => {
    expect(journalToUndo({ run: fromJournalRun(journal.run), isStored: false }, first.id)).toBe(`${first.id}-1`);
    expect(() => journalToUndo({ run: upToDate(waiting, journal), isStored: true }, first.id)).toThrow('has not ended');
  });
});

describe('a run that only its journals know', () => {
  const journalled = endedAs({ ...second, door: 'terminal' }, 'succeeded');

  it('has not succeeded while a stage is left', () => {
    expect(fromJournalRun(journalled)).toMatchObject({ id: first.id, state: 'awaiting-manual-step', stage: 3 });
    expect(fromJournalRun({ ...journalled, finishedAt: '2020-01-01T00:00:00.000Z' })).toMatchObject({
      state: 'expired',
      finishedAt: '2020-01-01T00:01:00.000Z',
    });
  });

  it("shows no stage's free text where that is hidden", () => {
    const shown = runShownTo({ readsFreeText: false }, fromJournalRun(journalled));
    expect(JSON.stringify(shown)).not.toContain('tenant-7');
  });

  it.each([
    { stage: 4 },
    { stages: [{}] },
    { stages: [stages[0], { plan: stages[1].plan }] },
    { finishedAt: 'never' },
    { later: { state: 'queued', stage: 9, stages, log: [] } },
    { earlierLog: [{ at: '', text: '', view: [{ kind: 'buttons' }] }] },
  ])('is refused if it is mangled to %j', (facts) => {
    expect([journalled, { ...journalled, ...facts }].map((run) => journalRunShape.safeParse(run).success)).toEqual([
      true,
      false,
    ]);
  });
});
