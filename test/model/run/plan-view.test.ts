import { expect, it } from 'vitest';
import { whatMoved } from '../../../src/model/run/plan-changes.js';
import { summariseSteps } from '../../../src/model/run/plan-view.js';
import { stepsView } from '../../../src/model/run/stages-view.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { storedRun } from '../../support/runs.js';

const step = (verb, object, facts) => ({ verb, object, title: verb, changes: [], notes: [], ...facts });
const planOf = (...steps) => ({ steps, revision: 2, newRevision: null, checks: [], warnings: [] });
const edit = (before, after) =>
  planOf(step('update', 'ConfigMap/a', { changes: [{ path: 'data.f', change: 'changed', before, after }] }));

it.each([
  [
    planOf(step('update', 'Deployment/web', { restartsPods: true }), step('delete', 'Job/a', { irreversible: true })),
    'Delete Job/a. Update Deployment/web. This restarts pods. This cannot be undone.',
  ],
  [planOf(...[...'abcd'].map((name) => step('create', `Secret/${name}`))), 'Create 4 objects.'],
  [
    planOf(step('status', null, { changes: [{ after: 'failed' }] })),
    'Mark revision 2 as failed. This cannot be undone.',
  ],
])('summarises a plan, with what it destroys first', (plan, summary) => {
  expect(summariseSteps(plan)).toBe(summary);
});

it.each([
  ['a line', 'a\nb\n', 'a\nc\n', ['a', '- b', '+ c']],
  [
    'lines far apart',
    'a\n1\n2\n3\n4\n5\nb\n',
    'x\n1\n2\n3\n4\n5\ny\n',
    ['- a', '+ x', '1', '2', '…', '4', '5', '- b', '+ y'],
  ],
  ['only the last line break', 'a\nb\n', 'a\nb', ['- |', '+ |-', 'a', 'b']],
  ['a line that looks like a header', 'a\n|\nb\n', 'a\n|\nc\n', ['a', '|', '- b', '+ c']],
])('shows a change of %s in a file', (_what, before, after, lines) => {
  const printed = renderTerminal(stepsView({ state: 'planned', plan: edit(before, after) }))
    .split('\n')
    .slice(3, -1);
  expect(printed.map((line) => line.trim().replace(/ +/, ' '))).toEqual(lines);
});

it.each([
  ['a value', edit('b', 'z'), ['ConfigMap/a data.f was a, and is now b.']],
  [
    'what it writes',
    planOf(step('delete', 'Job/a')),
    ['The plan would no longer write ConfigMap/a data.f.', 'The plan would now also write Job/a.'],
  ],
  ['nothing that it shows', edit('a', 'z'), []],
])('says that %s moved', (_what, plan, details) => {
  const moved = whatMoved(storedRun({ plan: edit('a', 'z') }), storedRun({ plan }));
  expect([moved.details, moved.reason.includes('does not show the difference')]).toEqual([
    details,
    details.length === 0,
  ]);
});
