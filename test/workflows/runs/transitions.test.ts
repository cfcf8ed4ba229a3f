import { describe, expect, it } from 'vitest';
import { resultOf } from '../../../src/model/run/run.js';
import { withoutJournal } from '../../../src/workflows/runs/journal-evidence.js';
import { followJournal, restoreStart } from '../../../src/workflows/runs/journal-transitions.js';
import { abandonMessage, markShown } from '../../../src/workflows/runs/message-transitions.js';
import { applyChange, markStarted } from '../../../src/workflows/runs/run-change.js';
import {
  addAfterword,
  approveRun,
  awaitApproval,
  cancelRun,
  expireRun,
  explainRejection,
  giveUp,
  markStale,
  recordProgress,
  rejectRun,
} from '../../../src/workflows/runs/transitions.js';
import { approver, requester, second, storedRun } from '../../support/runs.js';

const line = (text) => ({ at: '2026-03-02T08:00:00.000Z', text });
const absent = { journal: 'absent' };
const applied = { state: 'succeeded', result: resultOf('Applied and verified.') };
const ended = ['succeeded', 'reverted', 'needs-attention', 'stale', 'rejected', 'expired', 'cancelled'];

/** The run after the change, and the events that the audit trail gains. */
function after(facts, decide) {
  const before = storedRun(facts);
  const change = decide(before);
  return { ...(change ? applyChange(before, change) : before), events: change?.audit?.map(({ event }) => event) ?? [] };
}

describe('every event in every state', () => {
  const events = {
    approve: (run) => approveRun(run, approver, absent),
    reject: (run) => rejectRun(run, approver, absent),
    cancel: (run) => cancelRun(run, requester, absent),
    start: markStarted,
    'give up': (run) => giveUp(run, 'The cluster does not answer.', false, absent),
  };
  const [LATE, SAME] = ['refused as too late', 'no change'];
  // prettier-ignore
  const table = [
    // state             approve   reject      cancel       start      give up
    ['awaiting-approval', 'queued', 'rejected', 'cancelled', SAME,      SAME],
    ['queued',            LATE,     'rejected', 'cancelled', 'running', 'stale'],
    ['running',           LATE,     LATE,       SAME,        SAME,      'needs-attention'],
    ...ended.map((state) => [state, LATE, LATE, LATE, SAME, SAME]),
  ];

  it.each(table)('%s', (state, ...expected) => {
    const outcomes = Object.values(events).map((decide) => {
      try {
        return decide(storedRun({ state }))?.run.state ?? SAME;
      } catch (error) {
        expect(error).toMatchObject({ code: 'refused', message: expect.stringContaining(`is already ${state}`) });
        return LATE;
      }
    });
    expect(outcomes).toEqual(expected);
  });

  it.each(ended)('progress does not reopen a run that is %s', (state) => {
    expect(recordProgress(storedRun({ state }), [line('Done')], applied)).toBeUndefined();
  });
});

const nothingWritten = { message: expect.stringMatching(/Nothing was written\.$/) };
const isEnded = { finishedAt: expect.any(String) };

// prettier-ignore
it.each([
  ['the only approval queues the run', {}, (run) => approveRun(run, approver, absent), { state: 'queued', approvers: [approver], events: ['approved'] }],
  ['the first of two leaves it waiting', { approvalsNeeded: 2 }, (run) => approveRun(run, approver, absent), { state: 'awaiting-approval', approvers: [approver], events: ['approved'] }],
  ['the second queues it', { approvalsNeeded: 2, approvers: [approver] }, (run) => approveRun(run, second, absent), { state: 'queued', approvers: [approver, second] }],
  ['a confirmation is no approval', { approvalsNeeded: 0 }, (run) => approveRun(run, requester, absent), { state: 'queued', approvers: [], events: ['confirmed'] }],
  ['a late approval expires it', { expiresAt: '2020-01-01T00:00:00Z' }, (run) => approveRun(run, approver, absent), { state: 'expired', approvers: [], result: nothingWritten, events: ['expired'], ...isEnded }],
  ['a rejection ends it', {}, (run) => rejectRun(run, approver, absent), { result: { message: 'Rejected by approver. Nothing was written.' }, events: ['rejected'], ...isEnded }],
  ['a cancel keeps its reason', {}, (run) => cancelRun(run, requester, absent, 'wrong release'), { result: { ...nothingWritten, details: ['Reason: wrong release'] }, events: ['cancelled'] }],
  ['a plan that nobody can see is cancelled', { message: { version: 0 } }, (run) => abandonMessage(run, 1, false), { state: 'cancelled', version: 2, message: { version: 2 }, events: ['cancelled'] }],
  ['so is one without its file, whose message must say so', { message: { ts: '1.2', version: 0 } }, (run) => abandonMessage(run, 1, false), { state: 'cancelled', version: 2, message: { version: 1 } }],
  ['a plan that was seen outlives its message', { version: 2 }, (run) => abandonMessage(run, 2, true), { state: 'awaiting-approval', version: 2, message: { version: 2 }, events: [] }],
  ['an ending that was never posted stays as it is', { state: 'expired', version: 2 }, (run) => abandonMessage(run, 2, false), { state: 'expired', message: { version: 2 }, events: [] }],
  ['a reason joins a rejection', { state: 'rejected', result: resultOf('No.') }, (run) => explainRejection(run, approver, 'too late'), { result: { details: ['Reason, from approver: too late'] }, events: ['reason'] }],
  ['the same reason does not join twice', { state: 'rejected', result: { ...resultOf('No.'), details: ['Reason, from approver: x'] } }, (run) => explainRejection(run, approver, 'x'), { version: 1, events: [] }],
  ['a reason joins nothing else', applied, (run) => explainRejection(run, approver, 'x'), { version: 1, events: [] }],
  ['a changed plan is stale', { state: 'queued' }, (run) => markStale(run, 'Revision 3 was written.', absent), { state: 'stale', result: nothingWritten, events: ['stale'] }],
  ['progress adds only new lines', { state: 'running', log: [line('a')] }, (run) => recordProgress(run, [line('a'), line('b')]), { state: 'running', log: [line('a'), line('b')], events: ['step'] }],
  ['the outcome comes with the last lines', { state: 'running' }, (run) => recordProgress(run, [line('a')], applied), { ...applied, events: ['step', 'succeeded'], ...isEnded }],
  ['an afterword keeps the outcome', applied, (run) => addAfterword(run, 'Withdrew revision 3.'), { state: 'succeeded', result: { details: ['Withdrew revision 3.'] }, events: ['step'] }],
  ['and is told once', { ...applied, result: { ...applied.result, details: ['x'] } }, (run) => addAfterword(run, 'x'), { version: 1, events: [] }],
  ['a change is a version that Slack has yet to show', { state: 'queued' }, markStarted, { version: 2, events: ['started'] }],
  ['noting what Slack shows is none', {}, ({ message }) => ({ run: { message: { ...message, ts: '1.2' } } }), { version: 1, message: { ts: '1.2' } }],
])('%s', (_name, facts, decide, expected) => {
  expect(after(facts, decide)).toMatchObject(expected);
});

it('counts one person once', () => {
  expect(() => approveRun(storedRun({ approvalsNeeded: 2, approvers: [approver] }), approver, absent)).toThrow(
    'already approved',
  );
});

it.each([
  [false, ['kedge resume', 'kedge cancel', 'kubectl -n']],
  [true, ['kubectl -n']],
])('gives up midway with the commands that can work; the journal is gone: %s', (lacksJournal, commands) => {
  const { result } = after({ state: 'running' }, (run) => giveUp(run, 'No answer.', lacksJournal, absent));
  expect(result.commands.map((command) => command.split(' ', 2).join(' '))).toEqual(commands);
  expect(result.details).toContain('Revision 3 may be pending, which blocks helm upgrade.');
});

it('starts a request unposted, with its time to expire', () => {
  const terms = { approvalsNeeded: 2, approverIds: ['S0SRE'], command: ['undo', 'r1'] };
  const before = Date.now();
  const run = awaitApproval(storedRun({ state: 'planned' }), { ...terms, expiresInMs: 60_000, channel: 'C0NEW' });
  expect(run).toMatchObject({
    ...terms,
    state: 'awaiting-approval',
    version: 1,
    message: { channel: 'C0NEW', version: 0 },
  });
  expect(Date.parse(run.expiresAt) - 60_000).toSatisfy((start) => start >= before && start <= Date.now());
});

describe('a Redis that is behind the journal', () => {
  const journalled = storedRun({ ...applied, approvers: [approver], log: [line('Done')], finishedAt: line().at });
  const finished = { journal: 'found', run: journalled };
  const open = { journal: 'found', run: { ...journalled, state: 'running', result: undefined } };
  const unreadable = { journal: 'unreadable', reason: 'Cluster prod does not answer.' };
  const late = { expiresAt: '2020-01-01T00:00:00Z' };

  describe.each([
    ['expired', late, (run, evidence) => expireRun(run, evidence)],
    ['expired', late, (run, evidence) => approveRun(run, second, evidence)],
    ['rejected', {}, (run, evidence) => rejectRun(run, second, evidence)],
    ['cancelled', {}, (run, evidence) => cancelRun(run, requester, evidence)],
    ['cancelled', { state: 'queued' }, (run, evidence) => cancelRun(run, requester, evidence)],
    ['stale', { state: 'queued' }, (run, evidence) => giveUp(run, 'No answer.', false, evidence)],
  ])('a run that would be %s: %j', (state, facts, decide) => {
    const given = (evidence) => after(facts, (run) => decide(run, evidence));

    it('takes the outcome of a finished journal', () => {
      expect(given(finished)).toMatchObject({
        state: 'succeeded',
        approvers: [approver],
        finishedAt: journalled.finishedAt,
        events: ['approved', 'step', 'succeeded'],
      });
    });

    it.each([open, unreadable, { journal: 'lapsed' }])('claims nothing where the journal is $journal', (evidence) => {
      expect(JSON.stringify(given(evidence))).not.toMatch(/Nothing was written|was not approved and started/);
    });

    it('is settled once the journal can be read', () => {
      const { events, ...unconfirmed } = given(unreadable);
      expect(unconfirmed).toMatchObject({ state, unconfirmed: true });
      const then = (evidence) => after(unconfirmed, (run) => followJournal(run, evidence));
      expect(then(unreadable)).toMatchObject({ unconfirmed: true, events: [] });
      expect(then(absent)).toMatchObject({ state, unconfirmed: undefined, result: { ...nothingWritten, details: [] } });
      expect(then(finished)).toMatchObject({ state: 'succeeded', unconfirmed: undefined });
    });
  });

  it('lets no open journal stand in for an approval, and follows it to its end', () => {
    const { events, ...stopped } = after({}, (run) => followJournal(run, open));
    expect(stopped).toMatchObject({ state: 'needs-attention', unconfirmed: true });
    expect(stopped.result.commands[0]).toMatch(/^kedge resume/);
    expect(followJournal(stopped, open)).toBeUndefined();
    expect(after(stopped, (run) => followJournal(run, finished)).state).toBe('succeeded');
    expect(after({ state: 'queued' }, (run) => followJournal(run, open)).state).toBe('running');
  });

  it('takes the start from a worker that is still at the run', () => {
    const restored = after({}, (run) => restoreStart(run, journalled));
    expect(restored).toMatchObject({ state: 'running', approvers: [approver], events: ['approved', 'started'] });
    expect(restoreStart(restored, journalled)).toBeUndefined();
  });

  it('does not take a version from before the restore for shown', () => {
    const shown = storedRun({ state: 'running', version: 4 });
    expect(after({}, (run) => markShown(run, shown))).toMatchObject({ version: 2, message: { version: 1 } });
    expect(after({ version: 5 }, (run) => markShown(run, shown))).toMatchObject({
      version: 5,
      message: { version: 4 },
    });
  });

  it('knows that a journal is kept for 30 days', () => {
    const aged = (days) => withoutJournal({ createdAt: new Date(Date.now() - days * 86_400_000).toISOString() });
    expect([aged(29), aged(31)]).toEqual([absent, { journal: 'lapsed' }]);
  });
});

it('asks a running run to stop, once, and says if that came too late', () => {
  const { events, ...asked } = after({ state: 'running' }, (run) => cancelRun(run, requester, absent, 'wrong one'));
  expect([asked.state, asked.result, events]).toEqual(['running', undefined, ['cancel-requested']]);
  expect(() => cancelRun(asked, approver, absent)).toThrow('requester has already cancelled');
  expect(after(asked, (run) => recordProgress(run, [], applied)).result.details).toEqual([
    'requester cancelled the run after its last write, so nothing was taken back.',
  ]);
});
