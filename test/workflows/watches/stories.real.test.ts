import { afterAll, beforeAll, describe, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { startDaemon, waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { tools } from '../../../lab/tools.js';
import { podLab } from '../../support/lab.js';
import { startWatchSite } from './support.js';

const invalid = ['--set', 'invalid=true'];
const tag = (name) => ['--set', `tag=${name}`];

describe('two replicas that watch the namespaces of an environment', () => {
  let site, shop, outside, bots;
  const deploy = (major, release, flags?) => site.deploy(major, shop, release, flags);
  const announced = (release) => site.announced(shop, release);

  beforeAll(async () => {
    [shop, outside] = await Promise.all([podLab.namespace('watched'), podLab.namespace('outside')]);
    site = await startWatchSite({
      environments: { production: { ...labConfig.environments.production, namespaces: ['watched-*'] } },
      watches: [{ name: 'deploys', scope: 'lab', channel: ids.ops }],
    });
    await deploy(3, 'broken', tag('crash'));
    await podLab.podWaiting(shop, 'CrashLoopBackOff');
    const failed = Date.now();
    await waitFor('the next second', () => Date.now() > failed + 1000);
    bots = await Promise.all([site.addBot(), site.addBot()]);
  });
  afterAll(() => site.stop());

  it('announce each bad deploy once, and no other', async ({ expect }) => {
    const upgrade = async (major, release, flags) => {
      await deploy(major, release, ['--wait']);
      await deploy(major, release, flags);
    };
    const killed = async () => {
      await deploy(4, 'killed', ['--wait']);
      const args = site.helmArgs(shop, 'killed', [...tag('slow-5'), '--wait']);
      const helm = startDaemon(tools.helm4, args, `${podLab.plane.folder}/killed.log`, podLab.env);
      await waitFor('the new pod', async () => JSON.stringify(await podLab.pods(shop)).includes('app:slow-5'));
      await helm.stop('SIGKILL');
      expect(textOf(await announced('killed'))).toContain('Revision 2 has been pending-upgrade for');
      expect(buttonsOf(await announced('killed'))).toContain('Mark as failed');
    };
    const repaired = async () => {
      await upgrade(4, 'crash', tag('crash'));
      const message = await announced('crash');
      expect(textOf(message)).toContain('keeps crashing with exit code 1');
      await site.slack.click(message, 'Roll back to revision 1');
      const plan = await site.slack.waitForMessage((each) => buttonsOf(each).includes('Approve'));
      await site.slack.click(plan, 'Approve', { user: ids.approver });
      await site.reply(message, `Revision 3 of lab/${shop}/crash is deployed, and its workloads are ready`);
    };
    const undone = async () => {
      await upgrade(3, 'atomic', [...tag('missing'), '--atomic', '--timeout', '20s']);
      const message = await announced('atomic');
      expect(textOf(message)).toContain('cannot pull image');
      await site.reply(message, 'the changes of the bad deploy are not deployed');
    };
    const deleted = async () => {
      await deploy(4, 'deleted', tag('missing'));
      const message = await announced('deleted');
      await podLab.kubectl(['delete', 'deployment/deleted', '-n', shop]);
      await site.reply(message, 'is deployed, but Deployment/deleted has no pods');
    };
    const mended = async () => {
      await deploy(3, 'mended', tag('crash'));
      const message = await announced('mended');
      await deploy(3, 'mended', tag('unready-20'));
      await site.reply(message, 'and its workloads are ready');
    };
    const shows = async (release, deployed, text) => {
      await deployed;
      expect(textOf(await announced(release))).toContain(text);
    };
    await Promise.all([
      killed(),
      repaired(),
      undone(),
      deleted(),
      mended(),
      shows('nowhere', deploy(3, 'nowhere', ['--set', 'os=plan9']), 'fits on no node'),
      shows('hook', upgrade(4, 'hook', ['--set', 'hook=missing', '--timeout', '10s']), 'Job/hook-migrate'),
      upgrade(3, 'slow', [...tag('slow-20-unready-50'), '--set', 'hook=busy-5', '--wait']),
      deploy(4, 'late', tag('unready-40')),
      deploy(3, 'broken', [...tag('crash'), '--set', 'unused=1']),
      site.deploy(3, outside, 'hidden', invalid),
    ]);
    const headings = site.slack.messages.flatMap((each) =>
      each.threadTs ? [] : (/A deploy of \S+\/(\w+) /.exec(textOf(each))?.[1] ?? []),
    );
    expect(headings.sort()).toEqual(['atomic', 'crash', 'deleted', 'hook', 'killed', 'mended', 'nowhere']);
    expect(site.slack.rejections).toEqual([]);
  });

  it('hand the watch over when its holder is killed', async ({ expect }) => {
    const holds = await Promise.all(bots.map(async (bot) => (await bot.metrics()).includes('kedge_watch_up{')));
    expect(holds.toSorted()).toEqual([false, true]);
    await bots[holds.indexOf(true)].stop('SIGKILL');
    await deploy(3, 'handed', invalid);
    expect(textOf(await announced('handed'))).toContain('Revision 1 failed');
    expect(site.about(shop, 'nowhere')).toHaveLength(1);
  });
});

describe('one replica', () => {
  let site, shop, proxy, bot;
  const deploy = (release, flags?) => site.deploy(3, shop, release, flags);
  const announced = async (release, index?) => textOf(await site.announced(shop, release, index));
  const settings = (kubeconfig) => ({ clusters: { lab: { context: 'lab', kubeconfig } } });

  beforeAll(async () => {
    [shop, proxy] = await Promise.all([podLab.namespace('shop'), FaultProxy.start(podLab)]);
    const watches = [{ name: 'deploys', scope: `lab/${shop}`, channel: ids.ops }];
    site = await startWatchSite({ ...settings(proxy.kubeconfig), watches });
    bot = await site.addBot();
    await waitFor('the watch', () => bot.log().includes('Watching'));
  });
  afterAll(async () => {
    await site.stop();
    await proxy.stop();
  });

  it('loses nothing while Redis is down, not even a record that has been pruned', async ({ expect }) => {
    await deploy('pruned');
    await site.valkey.kill();
    await deploy('pruned', invalid);
    await deploy('pruned');
    await deploy('pruned', ['--history-max', '2']);
    await site.valkey.restart();
    expect(await announced('pruned')).toContain('Revision 2 failed, and its record has been removed.');
  });

  it('loses nothing while Slack is down', async ({ expect }) => {
    site.slack.setDown(true);
    await deploy('waiting', invalid);
    await waitFor('a failed try', () => bot.log().includes('Could not post an announcement'));
    site.slack.setDown(false);
    expect(await announced('waiting')).toContain('Revision 1 failed');
  });

  it('finds a failure that was overtaken while the cluster was down and its changes expired', async ({ expect }) => {
    const outage = proxy.inject(shop, { at: () => true, effect: 503, lasts: 'requests' });
    proxy.breakWatches(shop, 'expire');
    await expect.poll(bot.metrics).toContain('kedge_watch_up{watch="deploys",cluster="lab",driver="secret"} 0');
    await deploy('overtaken', invalid);
    await deploy('overtaken');
    outage.heal();
    expect(await announced('overtaken')).toMatch(
      /Revision 1 failed.* now 2, which is deployed[^]*Helm's error: .*65535/,
    );
  });

  it('does not blame a revision for the deploy that began while its pods were being read', async ({ expect }) => {
    const trap = proxy.inject(shop, { at: ({ path }) => /\/deployments\/raced\b/.test(path), effect: 'hold-before' });
    await deploy('raced');
    await waitFor('the check of the first revision', () => trap.sprung);
    await deploy('raced', tag('crash'));
    await waitFor('the third crash', async () =>
      (await podLab.pods(shop)).some(({ status }) => status.containerStatuses?.[0].restartCount > 2),
    );
    await trap.release();
    expect(await announced('raced')).toContain('Helm marked revision 2 as deployed');
  });

  it('still announces with an account that may not watch, and says what that lacks', async ({ expect }) => {
    await bot.stop();
    bot = await site.addBot(
      settings(await podLab.account([{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }], [shop])),
    );
    await expect.poll(bot.log).toContain(`Missing permission on cluster lab: watch secrets in namespace ${shop}.`);
    await deploy('listed', invalid);
    expect(await announced('listed')).toContain('Revision 1 failed');
    expect(await bot.metrics()).toContain('kedge_watch_up{watch="deploys",cluster="lab",driver="secret"} 0');
    expect(site.slack.messages.filter(({ threadTs }) => !threadTs)).toHaveLength(5);
  });
});
