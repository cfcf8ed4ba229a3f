import { expect, it } from 'vitest';
import { runView } from '../../../src/model/run/run-view.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { storedRun } from '../../support/runs.js';

const text = 'Deploy again.';
const next = [{ text, remedies: [{ runbook: 'rollback', inputs: { to: 1 }, label: 'Roll back to revision 1' }] }];
const shown = (state) =>
  renderTerminal(runView(storedRun({ state, plan: { ...storedRun().plan, warnings: [text], next } })));

it('says once in the plan what is still to do, and offers nothing yet', () => {
  expect(shown('planned').split(text)).toHaveLength(2);
  expect(shown('planned')).toContain(`Still to do afterwards: \n  - ${text}`);
  for (const state of ['planned', 'running', 'reverted']) expect(shown(state)).not.toContain('kedge run rollback');
});

it('offers it once the run has succeeded', () => {
  expect(shown('succeeded')).toContain(
    `  - ${text}\nRoll back to revision 1:\n  kedge run rollback prod/shop/gitlab to=1\n`,
  );
});

it('tells of a run that succeeded in the past tense', () => {
  expect(shown('succeeded')).toMatch(/1\. Wrote revision 3.*2\. Updated Service\/gl-shell/s);
  expect(shown('succeeded')).not.toMatch(/then checks|takes the changes back/);
});
