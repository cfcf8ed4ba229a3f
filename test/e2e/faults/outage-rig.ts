import { afterAll, beforeAll, expect } from 'vitest';
import { freePort, waitFor } from '../../../lab/processes.js';
import { startConnectProxy, startEndpoint } from '../../../lab/tcp-proxies.js';
import { runIdOf } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { slowRunbook } from '../../support/runbook-files.js';
import { configWith, isJournal, startRig } from './rig.js';

export const lease = '2s';

/**
 * One rig for all the faults of Redis and Slack, filled in before the tests. Its bots reach Valkey through an endpoint
 * that can fail over, and Slack through HTTPS_PROXY.
 */
export function useOutageRig() {
  const rig = {};
  beforeAll(async () => {
    const config = { ...configWith(), runbookFolders: [await lab.folder({ 'slow.yaml': slowRunbook })] };
    Object.assign(rig, await startRig({ config, bots: [], env: { KEDGE_LEASE: lease } }));
    rig.endpoint = await startEndpoint(Number(new URL(rig.valkey.url).port));
    [rig.tunnel, rig.port] = [await startConnectProxy(), await freePort()];
    Object.assign(rig.env, {
      REDIS_URL: `redis://127.0.0.1:${rig.endpoint.port}`,
      HTTPS_PROXY: `http://127.0.0.1:${rig.tunnel.port}`,
      NO_PROXY: '',
      no_proxy: '',
    });
    [rig.front, rig.worker] = await Promise.all([
      rig.addBot(['--role', 'slack'], { PORT: String(rig.port) }),
      rig.addWorker({ lease }),
    ]);
    rig.writes = (await rig.discoverWrites()).filter((each) => !isJournal(each) || each.write === 1);
  });
  afterAll(async () => {
    await rig.stop();
    await Promise.all([rig.endpoint.stop(), rig.tunnel.stop()]);
  });

  return Object.assign(rig, {
    async get(path) {
      const response = await fetch(`http://127.0.0.1:${rig.port}${path}`);
      return `${response.status} ${await response.text()}`;
    },
    stored: async (plan) => JSON.parse(await rig.valkey.call('GET', `kedge:run:${runIdOf(plan)}`)),
    async eventsOf({ namespace }) {
      const entries = (await rig.valkey.call('XRANGE', 'kedge:audit', '-', '+')).map(([, [, text]]) =>
        JSON.parse(text),
      );
      return entries.flatMap(({ event, target }) => (target?.namespace === namespace && event !== 'step' ? event : []));
    },
    async expectExecutedOnce(site, plan) {
      await rig.expectEnding(site, plan, 'succeeded');
      expect((await site.read()).journals).toEqual(['finished']);
      expect(await rig.eventsOf(site)).toEqual(['requested', 'approved', 'started', 'succeeded']);
      return 'executed once';
    },
    untilJournalled: (site) =>
      waitFor('the journal to be finished', async () => (await site.read()).journals[0] === 'finished'),
    /** The worker does nothing until `work` has ended. */
    async whileFrozen(work) {
      const { process: frozen } = rig.worker;
      frozen.kill('SIGSTOP');
      return work().finally(() => frozen.kill('SIGCONT'));
    },
  });
}
