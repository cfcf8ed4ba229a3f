import { describe, expect, it } from 'vitest';
import { approver, person, requester, second, storedRun } from '../../support/runs.js';
import { policyWith, verdictOf } from './support.js';

const stranger = person('stranger');
const target = { cluster: 'prod', namespace: 'shop', name: 'web' };
const forRunbook = (rule) => ({ runbooks: { 'restore-field': rule } });
const privileged = { ...storedRun().plan, privileged: true };

describe('asking for a fix', () => {
  // prettier-ignore
  it.each([
    ['a requester', { user: requester }, /^allowed/],
    ['anyone else', { user: stranger }, /^forbidden: You may not ask for restore-field on prod/],
    ['an approver, where no requesters are listed', { user: approver, rules: { requesters: undefined } }, /^allowed/],
    ['an approver, where requesters are listed', { user: approver }, /^forbidden: You may not ask/],
    ['a member of a listed group', { user: stranger, rules: { requesters: ['S0SRE'] }, slack: { groups: { S0SRE: [stranger.id] } } }, /^allowed/],
    ['a group that Slack cannot list', { user: stranger, rules: { requesters: ['S0SRE'] }, slack: { isDown: true } }, /^unreachable: .*the answer is no/],
    ['an environment that the config leaves out', { user: requester, on: { cluster: 'staging' } }, /^forbidden: Nobody may fix staging/],
    ['a disabled runbook', { user: requester, rules: forRunbook({ disabled: true }) }, /^forbidden: restore-field is disabled/],
    ["a requester who is not on the runbook's list", { user: requester, rules: forRunbook({ requesters: [stranger.id] }) }, /^forbidden: You may not ask/],
    ["someone who is only on the runbook's list", { user: stranger, rules: forRunbook({ requesters: [stranger.id] }) }, /^forbidden: You may not ask/],
    ['a namespace within the limits', { user: requester, rules: { namespaces: ['sh*'] } }, /^allowed/],
    ['a namespace outside them', { user: requester, rules: { namespaces: ['shop'] }, on: { namespace: 'shop-2' } }, /^forbidden: Namespace shop-2 is outside/],
  ])('%s', async (_name, { user, rules, slack, on }, verdict) => {
    const policy = policyWith(rules, slack);
    expect(await verdictOf(() => policy.assertMayRequest(user.id, { ...target, ...on }, 'restore-field'))).toMatch(verdict);
  });
});

describe('the approvals that a plan needs', () => {
  const both = [approver.id, second.id];
  // prettier-ignore
  it.each([
    ['one by default', {}, {}, 1, both],
    ['none where the environment says so', { approvals: 0 }, {}, 0, both],
    ['one for an RBAC or cluster-scoped write, even there', { approvals: 0 }, { plan: privileged }, 1, both],
    ["more by a runbook's rule", forRunbook({ approvals: 2 }), {}, 2, both],
    ['never fewer by it', forRunbook({ approvals: 0 }), {}, 1, both],
    ["from the runbook's own approvers", forRunbook({ approvers: [second.id] }), {}, 1, [second.id]],
    ['never from the requester', {}, { requester: approver }, 1, [second.id]],
    ['from a group of unknown size', { approvals: 3, approvers: ['S0SRE'] }, {}, 3, ['S0SRE']],
  ])('%s', (_name, rules, facts, approvalsNeeded, approverIds) => {
    expect(policyWith(rules).approversFor(storedRun(facts))).toEqual({ approvalsNeeded, approverIds });
  });

  it('refuses a plan that could never gather them', () => {
    expect(() => policyWith({ approvals: 2 }).approversFor(storedRun({ requester: approver }))).toThrow(
      'needs 2 approvers besides you',
    );
  });
});

describe('answering a plan', () => {
  // prettier-ignore
  it.each([
    ['an approver approves', 'assertMayApprove', approver, {}, {}, /^allowed/],
    ['a stranger does not', 'assertMayApprove', stranger, {}, {}, /^forbidden: You are not an approver/],
    ['nor does an approver who asked for it', 'assertMayApprove', approver, {}, { requester: approver }, /^forbidden: You asked for this plan/],
    ["nor one who is not on the runbook's list", 'assertMayApprove', approver, forRunbook({ approvers: [second.id] }), {}, /^forbidden: You are not an approver/],
    ['the requester confirms what needs no approval', 'assertMayApprove', requester, {}, { approvalsNeeded: 0 }, /^allowed/],
    ['an approver does not confirm for them', 'assertMayApprove', approver, {}, { approvalsNeeded: 0 }, /^forbidden: Only requester/],
    ['the requester does not reject', 'assertIsApprover', requester, {}, {}, /^forbidden: You asked for this plan/],
    ['the requester cancels', 'assertMayCancel', requester, {}, {}, /^allowed/],
    ['an approver cancels', 'assertMayCancel', approver, {}, {}, /^allowed/],
    ['a stranger does not cancel', 'assertMayCancel', stranger, {}, {}, /^forbidden: Only requester or an approver/],
  ])('%s', async (_name, method, user, rules, facts, verdict) => {
    expect(await verdictOf(() => policyWith(rules)[method](user.id, storedRun(facts)))).toMatch(verdict);
  });
});

describe('just before the first write', () => {
  // prettier-ignore
  it.each([
    ['nothing changed', {}, {}, /^allowed/],
    ['the approver was taken off the list', { approvers: [second.id] }, {}, /^forbidden: approver no longer has the right/],
    ['the requester was', { requesters: [stranger.id] }, {}, /^forbidden: requester no longer has the right/],
    ['the approver was deactivated', {}, { accounts: { [approver.id]: { deleted: true } } }, /^forbidden: approver no longer/],
    ['the config asks for more approvals', { approvals: 2 }, {}, /^forbidden: The config now requires 2 approvals/],
    ['the channel may no longer read the cluster', { channels: ['C0OTHER'] }, {}, /^forbidden: Kedge does not answer about prod here/],
    ['Slack is down, and both are listed by ID', {}, { isDown: true }, /^allowed/],
    ['Slack is down, and the approver is listed by group', { approvers: ['S0SRE'] }, { isDown: true }, /^unreachable/],
  ])('%s', async (_name, rules, slack, verdict) => {
    const run = storedRun({ state: 'queued', approvers: [approver] });
    expect(await verdictOf(() => policyWith(rules, slack).recheck(run))).toMatch(verdict);
  });
});

describe('reading', () => {
  // prettier-ignore
  it.each([
    ['everyone reads by default', {}, 'C0OPS', stranger, ['prod', 'staging']],
    ['a listed channel', { channels: ['C0OPS'] }, 'C0OPS', stranger, ['prod', 'staging']],
    ['another channel', { channels: ['C0OPS'] }, 'C0OTHER', approver, ['staging']],
    ['the App Home, where channels are listed', { channels: ['C0OPS'] }, undefined, approver, ['staging']],
    ['a listed reader', { readers: [stranger.id] }, 'C0OPS', stranger, ['prod', 'staging']],
    ['an approver, without being listed', { readers: [] }, 'C0OPS', approver, ['prod', 'staging']],
    ['anyone else', { readers: [] }, 'C0OPS', stranger, ['staging']],
  ])('%s', async (_name, rules, channel, user, clusters) => {
    const fleet = await policyWith(rules).readableFleet(channel, user.id);
    expect(fleet.members.map(({ name }) => name)).toEqual(clusters);
  });

  // prettier-ignore
  it.each([
    [{}, { namespaces: undefined, readsClusterScoped: true, writesClusterScoped: false, writesRbac: false, readsLogs: false, readsFreeText: true }],
    [{ namespaces: ['shop'] }, { namespaces: ['shop'], readsClusterScoped: false, writesClusterScoped: false, writesRbac: false, readsLogs: false, readsFreeText: true }],
    [{ namespaces: ['shop'], allowClusterScopedWrites: true, allowRbacWrites: true }, { namespaces: ['shop'], readsClusterScoped: true, writesClusterScoped: true, writesRbac: true, readsLogs: false, readsFreeText: true }],
  ])('limits a cluster by %j', async (rules, access) => {
    expect((await policyWith(rules).limitedFleet().member('prod').open()).access).toEqual({ ...access, ...(access.namespaces && { reachesBeyond: expect.any(Function) }) });
  });
});
