import { expect, it, onTestFinished } from 'vitest';
import { openCluster } from '../../../bench/fleet.js';
import { labConfig, startBot, writeConfig } from '../../../lab/bot.js';
import { startControlPlane } from '../../../lab/control-plane.js';
import { prepareForStates, restoreState } from '../../../lab/gitops/states.js';
import { PodLab } from '../../../lab/pod-lab.js';
import { waitFor } from '../../../lab/processes.js';
import { ids, startSlack, textOf } from '../../../lab/slack/index.js';
import { startValkey } from '../../../lab/valkey.js';
import { secrets } from '../../../src/platform/kube/cluster.js';
import { listReleases } from '../../../src/sources/helm/list-releases.js';
import { encodeRecord } from '../../../src/sources/helm/record-codec.js';
import { recordName } from '../../../src/sources/helm/record-ref.js';

it("finds Flux's records by the namespace of their objects, and folds its retries into one thread", async () => {
  const [plane, slack, valkey] = await Promise.all([startControlPlane({ pods: true }), startSlack(), startValkey()]);
  onTestFinished(() => Promise.all([plane.stop(), slack.stop(), valkey.stop()]));
  const lab = new PodLab(plane);
  const fluxNamespace = 'flux-system';
  await Promise.all([
    prepareForStates(lab),
    ...[fluxNamespace, 'shop', 'bank'].map((name) => lab.createNamespace(name)),
  ]);
  for (const name of ['shop', 'bank'])
    await restoreState(lab, 'flux-upgrade-failed', { namespace: name, name, fluxNamespace });
  const restored = Date.now();
  await waitFor('the next second', () => Date.now() > restored + 1000);

  const environments = { production: { namespaces: ['shop'] } };
  const watches = [{ name: 'deploys', scope: 'lab', channel: ids.ops }];
  const KEDGE_CONFIG = await writeConfig(lab, { ...labConfig, environments, watches });
  const bot = await startBot(lab, { ...slack.socketEnv, REDIS_URL: valkey.url, KEDGE_CONFIG });
  onTestFinished(() => bot.stop());

  // Flux does not run here, so each try is a copy of the failed record that it once wrote.
  const cluster = await openCluster(lab);
  const failAgain = async (target) => {
    const release = (await listReleases(cluster, fluxNamespace)).releases.find(({ name }) => name.includes(target));
    const record = JSON.parse((await release.revision(release.newest)).json());
    const version = release.newest.number + 1;
    const json = JSON.stringify({ ...record, version, info: { ...record.info, last_deployed: new Date() } });
    const labels = { owner: 'helm', name: release.name, status: 'failed', version: String(version) };
    const name = recordName(release.name, version);
    const body = { metadata: { name, labels }, data: { release: encodeRecord(json, 'secret') } };
    await cluster.create({ ...secrets, namespace: fluxNamespace, name }, body, { manager: 'helm-controller' });
  };
  await failAgain('bank');
  await failAgain('shop');
  const message = await slack.waitForMessage('A deploy of lab/flux-system/');
  expect(textOf(message)).toContain('Flux, through flux-system/HelmRelease/shop');
  await failAgain('shop');
  await failAgain('shop');
  await slack.waitForMessage('The controller tried again');
  expect(slack.messages.map(({ threadTs }) => threadTs)).toEqual([undefined, message.ts]);
});
