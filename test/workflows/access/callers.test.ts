import { describe, expect, it } from 'vitest';
import { buildConfig } from '../../../lab/builders/observation.js';
import { slackCaller } from '../../../src/workflows/access/slack-caller.js';
import { assertMayRunDirectly } from '../../../src/workflows/access/terminal-caller.js';
import { approver, person, requester } from '../../support/runs.js';
import { policyWith, verdictOf } from './support.js';

const stranger = person('stranger');
const report = (scope, channel = 'C0OTHER', author = approver) => ({ name: 'morning', scope, channel, author });

function inSlack(who, rules) {
  const policy = policyWith(rules);
  return slackCaller(policy, who, 'C0OPS', () => policy.readableFleet('C0OPS', who.id));
}

describe('in Slack', () => {
  // prettier-ignore
  it.each([
    ['its author', stranger, report('prod', 'C0OPS', stranger), /^allowed/],
    ['a requester', requester, report('prod'), /^allowed/],
    ['anyone else', stranger, report('*'), /^forbidden: You may not remove report morning/],
    ['anyone, where nobody may fix', stranger, report('staging'), /^allowed/],
  ])('a report is removed by %s', async (_name, who, removed, verdict) => {
    expect(await verdictOf(() => inSlack(who).assertMayRemoveReport(removed))).toMatch(verdict);
  });

  it.each([
    [requester, /^allowed/],
    [stranger, /^forbidden: Only those who may ask for fixes on prod/],
  ])('a snooze by $name', async (who, verdict) => {
    const target = { cluster: 'prod', namespace: 'shop', name: 'web' };
    expect(await verdictOf(() => inSlack(who).assertMaySnooze(target))).toMatch(verdict);
  });

  it("shows this channel's reports, and those whose clusters may all be read", async () => {
    const [own, readable] = [report('prod', 'C0OPS'), report('staging')];
    const all = [own, readable, report('prod'), report('*')];
    expect(await inSlack(stranger, { readers: [] }).visibleReports(all)).toEqual([own, readable]);
  });

  it.each([
    [{ namespaces: ['shop'] }, 'shop', true],
    [{ namespaces: ['shop'] }, 'billing', false],
    [{ readers: [] }, 'shop', false],
  ])('under %j, a run in %s is visible: %s', async (rules, namespace, isVisible) => {
    const visible = await inSlack(stranger, rules).visibility({});
    expect(visible({ cluster: 'prod', namespace, name: 'web' })).toBe(isVisible);
  });
});

describe('in a terminal', () => {
  // prettier-ignore
  it.each([
    ['without a config', {}, undefined, /^allowed/],
    ['where no approval is needed', { production: { approvals: 0 } }, undefined, /^allowed/],
    ['where one is', { production: {} }, undefined, /^refused: The config requires 1 approval/],
    ['where only the runbook needs some', { production: { approvals: 0, runbooks: { reapply: { approvals: 2 } } } }, undefined, /^refused: .* 2 approvals/],
    ['with a reason to break the glass', { production: {} }, 'Slack is down', /^allowed/],
    ['with a blank reason', { production: {} }, ' ', /^refused/],
  ])('a run %s', async (_name, environments, reason, verdict) => {
    const cluster = { name: 'prod', environment: 'production' };
    expect(await verdictOf(() => assertMayRunDirectly(buildConfig({ environments }), cluster, 'reapply', reason))).toMatch(verdict);
  });
});
