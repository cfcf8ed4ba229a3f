import { expect, it, onTestFinished } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { runIdOf } from '../../support/chat.js';
import { isFull, subset, tally, tryAll } from './matrix.js';

export function slackFaults(rig) {
  const stage = () => rig.stage({ runbook: 'reapply', major: 4 });
  const isPublished = async (plan) => {
    const { version, message, finishedAt } = await rig.stored(plan);
    return finishedAt && message.version === version;
  };

  it('finishes a run whose message Slack will not edit, and stops asking', async () => {
    const refusals = ['is_inactive', 'edit_window_closed', 'cant_update_message'].map((name) => ({ name }));
    await tryAll('Slack refuses every edit for good', subset(refusals, 1), 1, async ({ name }) => {
      const site = await stage();
      const plan = await rig.request(site);
      const [calls, heal] = [rig.slack.callsOf('chat.update'), rig.slack.failAlways('chat.update', name)];
      await rig.approve(plan);
      await waitFor('the end', () => isPublished(plan)).finally(heal);
      expect(rig.slack.callsOf('chat.update') - calls).toBeLessThanOrEqual(2);
      await rig.expectExecutedOnce(site, await rig.slack.waitForMessage('Succeeded', { after: plan }));
      return 'succeeded, posted anew';
    });
  });

  it('posts a plan once when Slack takes it and answers 500', async () => {
    rig.slack.scopes.delete('channels:history');
    onTestFinished(() => void rig.slack.scopes.add('channels:history'));
    const site = await stage();
    rig.slack.failAfterNext('chat.postMessage');
    const plan = await rig.request(site);
    const question = await rig.slack.waitForMessage('Slack did not confirm that it posted', { after: plan });
    await rig.approve(plan);
    await rig.expectExecutedOnce(site, plan);
    const since = rig.slack.messages.slice(rig.slack.messages.indexOf(plan));
    expect(since.filter((message) => textOf(message).includes('reapply@') && !message.threadTs)).toEqual([plan]);
    expect([plan, question].flatMap(buttonsOf).filter((label) => !label.startsWith('Explain'))).toEqual([]);
    tally('Slack takes a plan and answers 500', 'posted once, executed once');
  });

  it('backs off from a group look-up that fails, and ends the run when it never will work', async () => {
    const site = await stage();
    const plan = await rig.request(site);
    const heal = await rig.whileFrozen(async () => {
      await rig.approve(plan);
      await waitFor('the queue', async () => (await rig.stored(plan)).state === 'queued');
      return rig.slack.failAlways('usergroups.users.list', 'token_revoked');
    });
    onTestFinished(heal);
    const pauses = () =>
      [...rig.worker.log().matchAll(/token_revoked.*"pauseMs":(\d+),"msg":"A run waits/g)].map(([, ms]) => Number(ms));
    await expect.poll(() => pauses().slice(0, 3)).toEqual([250, 500, 1000]);
    rig.slack.failAlways('usergroups.users.list', 'no_such_subteam');
    expect(await rig.ending(plan)).toMatch(/Stale.*no_such_subteam.*Nothing was written/s);
    expect(rig.proxy.writesIn(site.namespace)).toEqual([]);
    tally('Slack cannot say who is in a group', 'stale, wrote nothing');
  });

  it('outlives invalid_auth on a reconnect, and comes back through the proxy', async () => {
    const heal = rig.slack.failAlways('apps.connections.open', 'invalid_auth');
    onTestFinished(heal);
    const tunnels = rig.tunnel.tunnels.length;
    rig.slack.askToReconnect();
    await waitFor('two refusals', () => rig.front.log().match(/invalid_auth.*cannot connect to Slack/g)?.length > 1);
    await expect.poll(() => rig.get('/readyz')).toBe('503 Slack is not connected.\n');
    heal();
    await waitFor('the socket', () => rig.front.log().includes('Connected to Slack again'));
    await rig.ask('help', 'Commands');
    expect(rig.tunnel.tunnels.slice(tunnels)).toContainEqual(expect.stringContaining('GET /socket'));
    tally('Slack answers invalid_auth on a reconnect', 'connected again');
  });

  it.runIf(isFull)('mentions the people of a run that needs attention, though its plan cannot be edited', async () => {
    const site = await stage();
    const plan = await rig.request(site);
    const trap = rig.proxy.inject(site.namespace, { at: 3, effect: 403, lasts: 'writes' });
    plan.foreign = true;
    await rig.approve(plan);
    const alert = await rig.slack.waitForMessage('a person must take over', { after: plan, timeoutMs: 600_000 });
    expect([alert.threadTs, activeMarkup(alert)]).toEqual([undefined, [`<@${ids.requester}>`, `<@${ids.approver}>`]]);
    trap.heal();
    await rig.follow(`kedge resume ${runIdOf(plan)} -n ${site.namespace}`);
    await site.expectEnded('succeeded');
    tally('Slack refuses the edit of a run that needs attention', 'its people were mentioned');
  });
}
