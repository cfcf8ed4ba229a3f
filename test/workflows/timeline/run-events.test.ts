import { expect, it } from 'vitest';
import { toTimelineEvent } from '../../../src/analysis/timeline/event.js';
import { withRuns } from '../../../src/workflows/timeline/run-events.js';
import { afternoon, at } from '../../analysis/timeline/support.js';
import { approver, storedRun } from '../../support/runs.js';

const place = { cluster: 'prod', namespace: 'shop', release: 'gitlab' };
const iso = (time) => new Date(at(time)).toISOString();
const done = storedRun({
  state: 'succeeded',
  approvers: [approver],
  createdAt: iso('14:30'),
  log: [{ at: iso('15:00'), text: 'Wrote' }],
  finishedAt: iso('15:01'),
});
const { id, plan } = done;
const merge = (facts, run = done, window = afternoon) =>
  withRuns(
    facts.map((each) => toTimelineEvent(place, { at: at('15:00'), title: 'It', ...each })),
    [{ run, place }],
    window,
  );

it('tells a run when it acted, with its people and what it changed', () => {
  const [event] = merge([]);
  expect(event).toMatchObject({ at: '2026-03-01T15:00:00Z', requester: 'requester', approvers: ['approver'] });
  expect(event.summary).toMatch(/succeeded, asked by requester, approved by approver\. .*loadBalancerIP added as/);
});

it.each([
  ['its revision', { type: 'revision', run: id, revision: plan.newRevision }, 1],
  ['its edit', { type: 'edit', tool: 'kedge' }, 1],
  ['its warning', { type: 'warning', run: id }, 1],
  ['a revision that only claims to be its own', { type: 'revision', run: id, revision: 99 }, 2],
  ["a person's edit at the same time", { type: 'edit', tool: 'kubectl-edit' }, 2],
  ["an edit of Kedge's at another time", { type: 'edit', tool: 'kedge', at: at('14:10') }, 2],
])('beside %s', (_, facts, events) => expect(merge([facts])).toHaveLength(events));

it('says that a rejected run only planned its changes', () => {
  const [event] = merge([], { ...done, state: 'rejected', approvers: [], log: [] });
  expect(event.at).toBe('2026-03-01T14:30:00Z');
  expect(event.details).toContainEqual(expect.stringMatching(/^Planned: /));
  expect(event.details.filter((line) => !line.startsWith('Planned: '))).toEqual([]);
});

it('leaves out a run that ended before the window, but not one that still waits', () => {
  const later = { since: at('15:30'), until: Infinity };
  expect(merge([], done, later)).toEqual([]);
  expect(merge([], storedRun({ createdAt: iso('14:30') }), later)).toMatchObject([{ outcome: 'awaiting-approval' }]);
});
