import { describe, expect, it } from 'vitest';
import { resultOf } from '../../../src/model/run/run.js';
import {
  abandonMessage,
  addAfterword,
  applyChange,
  approveRun,
  awaitApproval,
  cancelRun,
  explainRejection,
  giveUp,
  markStale,
  markStarted,
  recordProgress,
  rejectRun,
} from '../../../src/workflows/runs/transitions.js';
import { approver, requester, second, storedRun } from '../../support/runs.js';

const line = (text) => ({ at: '2026-03-02T08:00:00.000Z', text });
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
    approve: (run) => approveRun(run, approver),
    reject: (run) => rejectRun(run, approver),
    cancel: (run) => cancelRun(run, requester),
    start: markStarted,
    'give up': (run) => giveUp(run, 'The cluster does not answer.', false),
  };
  const [LATE, SAME] = ['refused as too late', 'no change'];
  // prettier-ignore
  const table = [
    // state             approve   reject      cancel       start      give up
    ['awaiting-approval', 'queued', 'rejected', 'cancelled', SAME,      SAME],
    ['queued',            LATE,     'rejected', 'cancelled', 'running', 'stale'],
    ['running',           LATE,     LATE,       LATE,        SAME,      'needs-attention'],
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
  ['the only approval queues the run', {}, (run) => approveRun(run, approver), { state: 'queued', approvers: [approver], events: ['approved'] }],
  ['the first of two leaves it waiting', { approvalsNeeded: 2 }, (run) => approveRun(run, approver), { state: 'awaiting-approval', approvers: [approver], events: ['approved'] }],
  ['the second queues it', { approvalsNeeded: 2, approvers: [approver] }, (run) => approveRun(run, second), { state: 'queued', approvers: [approver, second] }],
  ['a confirmation is no approval', { approvalsNeeded: 0 }, (run) => approveRun(run, requester), { state: 'queued', approvers: [], events: ['confirmed'] }],
  ['a late approval expires it', { expiresAt: '2020-01-01T00:00:00Z' }, (run) => approveRun(run, approver), { state: 'expired', approvers: [], result: nothingWritten, events: ['expired'], ...isEnded }],
  ['a rejection ends it', {}, (run) => rejectRun(run, approver), { result: { message: 'Rejected by approver. Nothing was written.' }, events: ['rejected'], ...isEnded }],
  ['a cancel keeps its reason', {}, (run) => cancelRun(run, requester, 'wrong release'), { result: { ...nothingWritten, details: ['Reason: wrong release'] }, events: ['cancelled'] }],
  ['a plan that nobody can see is cancelled', { message: { version: 0 } }, (run) => abandonMessage(run, 1, false), { state: 'cancelled', version: 2, message: { version: 2 }, events: ['cancelled'] }],
  ['so is one without its file, whose message must say so', { message: { ts: '1.2', version: 0 } }, (run) => abandonMessage(run, 1, false), { state: 'cancelled', version: 2, message: { version: 1 } }],
  ['a plan that was seen outlives its message', { version: 2 }, (run) => abandonMessage(run, 2, true), { state: 'awaiting-approval', version: 2, message: { version: 2 }, events: [] }],
  ['an ending that was never posted stays as it is', { state: 'expired', version: 2 }, (run) => abandonMessage(run, 2, false), { state: 'expired', message: { version: 2 }, events: [] }],
  ['a reason joins a rejection', { state: 'rejected', result: resultOf('No.') }, (run) => explainRejection(run, approver, 'too late'), { result: { details: ['Reason, from approver: too late'] }, events: ['reason'] }],
  ['the same reason does not join twice', { state: 'rejected', result: { ...resultOf('No.'), details: ['Reason, from approver: x'] } }, (run) => explainRejection(run, approver, 'x'), { version: 1, events: [] }],
  ['a reason joins nothing else', applied, (run) => explainRejection(run, approver, 'x'), { version: 1, events: [] }],
  ['a changed plan is stale', { state: 'queued' }, (run) => markStale(run, 'Revision 3 was written.'), { state: 'stale', result: nothingWritten, events: ['stale'] }],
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
  expect(() => approveRun(storedRun({ approvalsNeeded: 2, approvers: [approver] }), approver)).toThrow(
    'already approved',
  );
});

it.each([
  [false, ['kedge resume', 'kedge cancel', 'kubectl -n']],
  [true, ['kubectl -n']],
])('gives up midway with the commands that can work; the journal is gone: %s', (lacksJournal, commands) => {
  const { result } = after({ state: 'running' }, (run) => giveUp(run, 'No answer.', lacksJournal));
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
