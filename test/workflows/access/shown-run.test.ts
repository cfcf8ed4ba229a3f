import { expect, it } from 'vitest';
import { runView } from '../../../src/model/run/run-view.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { runShownTo } from '../../../src/workflows/access/shown-run.js';
import { storedRun } from '../../support/runs.js';

const { plan } = storedRun();
const changes = [
  { path: 'data["app.conf"]', change: 'changed', before: 'a wombat', after: 'two wombats' },
  { path: 'spec.replicas', change: 'changed', before: 5, after: 2 },
  { object: 'values', path: 'greeting.name', change: 'added', after: 'wombat' },
  { path: null, change: 'added', after: { kind: 'ConfigMap', data: { a: 'wombat' } } },
  { path: 'not a [path', change: 'added', after: 'wombat' },
];
const run = storedRun({
  door: 'terminal',
  state: 'reverted',
  inputs: { object: 'ConfigMap/settings', value: 'wombat' },
  plan: {
    ...plan,
    steps: [
      { ...plan.steps[0], changes },
      { ...plan.steps[0], verb: 'wait', title: 'Wait until a is wombat', changes: [] },
    ],
    checks: ['a is wombat'],
    warnings: ['It sets a to wombat.'],
    next: [{ text: 'wombat', remedies: [] }],
  },
  lasting: { values: { env: [{ value: 'wombat' }] } },
  sourceChange: { values: { env: [{ value: 'wombat' }] }, resource: { spec: 'wombat' }, place: 'Git', notes: [] },
  log: [{ at: '2026-01-01T00:00:00Z', text: 'It saw wombat' }],
  result: { message: 'It saw wombat.', details: ['wombat'], commands: ['echo wombat'] },
});

it("shows a terminal's run without its free text, and says where to read it", () => {
  const shown = runShownTo({ readsFreeText: false }, run);
  expect(JSON.stringify(shown)).not.toContain('wombat');
  const text = renderTerminal(runView(shown));
  for (const part of ['+ data["app.conf"]: (hidden, changed)', '+ spec.replicas: 2', `kedge runs ${run.id}`])
    expect(text).toContain(part);
});

it('leaves it whole for a reader of free text', () => expect(runShownTo({ readsFreeText: true }, run)).toBe(run));
