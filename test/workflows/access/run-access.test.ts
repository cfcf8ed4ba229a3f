import { expect, it } from 'vitest';
import { RunAccess } from '../../../src/workflows/access/run-access.js';
import { approver, requester, storedRun } from '../../support/runs.js';
import { policyWith, verdictOf } from './support.js';

const account = (facts) => ({ accounts: { [approver.id]: facts } });

// prettier-ignore
it.each([
  ['an approver', 'approve', {}, {}, /^allowed/],
  ['the requester', 'approve', { user: requester.id }, {}, /^forbidden: You asked for this plan/],
  ['the requester, rejecting', 'reject', { user: requester.id }, {}, /^forbidden: You asked for this plan/],
  ['the requester, cancelling', 'cancel', { user: requester.id }, {}, /^allowed/],
  ['a stranger, cancelling', 'cancel', { user: 'U0STRANGER' }, {}, /^forbidden: Only requester/],
  ['another channel', 'plan again', { channel: 'C0OTHER' }, {}, /^forbidden: A plan is answered only in the channel/],
  ['another workspace', 'approve', { team: 'T0OTHER' }, {}, /^forbidden: .* other workspaces/],
  ['a guest', 'approve', {}, account({ is_restricted: true }), /^forbidden: .* guests/],
  ['a bot', 'approve', {}, account({ is_bot: true }), /^forbidden: .* bots/],
  ['anyone, while Slack cannot say who they are', 'approve', {}, { isDown: true }, /^unreachable/],
])('judges a click by %s, and audits a refusal', async (_name, answer, click, slack, expected) => {
  const trail = [];
  const access = new RunAccess(policyWith({}, slack), { append: async (entry) => void trail.push(entry) }, { info() {} });
  const [interaction, run] = [{ user: approver.id, team: 'T0HOME', channel: 'C0OPS', ...click }, storedRun()];
  const verdict = await verdictOf(() => access.authorise(answer, interaction, run));
  expect(verdict).toMatch(expected);
  const refusal = { event: 'refused', run: run.id, person: { id: interaction.user }, detail: verdict.replace(/^\w+/, answer) };
  expect(trail).toMatchObject(verdict === 'allowed' ? [] : [refusal]);
});
