// How long after a deploy goes wrong its message reaches the Slack stand-in: npx tsx bench/watches.ts
import { labConfig, startBot, writeConfig } from '../lab/bot.js';
import { startControlPlane } from '../lab/control-plane.js';
import { chartOf, deployment, objectYaml } from '../lab/incidents/objects.js';
import { PodLab } from '../lab/pod-lab.js';
import { ids, startSlack } from '../lab/slack/index.js';
import { startValkey } from '../lab/valkey.js';

const ROUNDS = 4;
const deploys = {
  'The API server refuses an object': ['--set', 'port=99999'],
  'The same, rolled back by Helm': ['--set', 'port=99999', '--atomic'],
  'Deployed, and the image is missing': ['--set', 'tag=missing'],
  'Deployed, and the pods crash': ['--set', 'tag=crash'],
};

const [plane, valkey, slack] = await Promise.all([startControlPlane({ pods: true }), startValkey(), startSlack()]);
const lab = new PodLab(plane);
const metadata = { name: '{{ .Release.Name }}' };
const service = objectYaml('v1', 'Service', metadata, { spec: { ports: [{ port: 'PORT' }] } });
const objects = [deployment(metadata, 'app:{{ .Values.tag }}'), service.replace('PORT', '{{ .Values.port }}')];
const chart = await chartOf(lab, 'app', '1.0.0', objects, { tag: 'good', port: 80 });
await lab.createNamespace('shop');
const watches = [{ name: 'deploys', scope: 'lab', channel: ids.ops }];
const KEDGE_CONFIG = await writeConfig(lab, { ...labConfig, watches });
const bot = await startBot(lab, { ...slack.socketEnv, REDIS_URL: valkey.url, KEDGE_CONFIG });

try {
  for (const [index, [title, flags]] of Object.entries(deploys).entries()) {
    const seconds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const [name, major] = [`app-${index}-${round}`, round % 2 === 0 ? 3 : 4] as const;
      const upgrade = ['upgrade', '--install', name, chart, '--namespace', 'shop'];
      await lab.helm(major, upgrade);
      await lab.tryHelm(major, [...upgrade, ...flags]);
      const ended = performance.now();
      await slack.waitForMessage(`A deploy of lab/shop/${name} `);
      seconds.push(((performance.now() - ended) / 1000).toFixed(1));
    }
    console.log(`${title}: ${seconds.join(', ')} s after Helm exited`);
  }
} finally {
  await bot.stop();
  await Promise.all([plane.stop(), valkey.stop(), slack.stop()]);
}
