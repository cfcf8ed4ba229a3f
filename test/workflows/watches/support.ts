import { labConfig, startBot, writeConfig } from '../../../lab/bot.js';
import { chartOf, objectYaml } from '../../../lab/incidents/objects.js';
import { freePort, waitFor } from '../../../lab/processes.js';
import { startSlack, textOf } from '../../../lab/slack/index.js';
import { startValkey } from '../../../lab/valkey.js';
import { podLab } from '../../support/lab.js';

const container = (tag) => ({ name: 'app', image: `registry.example.com/app:${tag}` });
const pods = { app: '{{ .Release.Name }}' };

/** One Deployment, whose `tag` says what its pods do. `port: 0` makes Helm fail, and `hook` adds a Job with that tag. */
const watchedChart = () =>
  chartOf(podLab, 'app', '1.0.0', [
    objectYaml('v1', 'Secret', { name: '{{ .Release.Name }}' }, { stringData: { PASSWORD: 'heron-pebble-4410' } }),
    objectYaml(
      'apps/v1',
      'Deployment',
      { name: '{{ .Release.Name }}' },
      {
        spec: {
          selector: { matchLabels: pods },
          template: {
            metadata: { labels: pods },
            spec: {
              nodeSelector: { 'kubernetes.io/os': '{{ .Values.os | default "linux" }}' },
              containers: [
                {
                  ...container('{{ .Values.tag | default "1" }}'),
                  readinessProbe: { httpGet: { path: '/', port: 80 }, periodSeconds: 1 },
                },
              ],
            },
          },
        },
      },
    ),
    '{{ if .Values.invalid }}\n' +
      objectYaml('v1', 'Service', { name: '{{ .Release.Name }}' }, { spec: { ports: [{ port: 99_999 }] } }) +
      '\n{{ end }}',
    '{{ if .Values.hook }}\n' +
      objectYaml(
        'batch/v1',
        'Job',
        { name: '{{ .Release.Name }}-migrate', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
        { spec: { template: { spec: { restartPolicy: 'Never', containers: [container('{{ .Values.hook }}')] } } } },
      ) +
      '\n{{ end }}',
  ]);

/** The stand-in and a Valkey, for bots that watch the lab with pods. */
export async function startWatchSite(config, env = {}) {
  const [slack, valkey, chart] = await Promise.all([startSlack(), startValkey(), watchedChart()]);
  const bots = [];
  const about = (namespace, release) =>
    slack.messages.filter((message) => !message.threadTs && textOf(message).includes(`lab/${namespace}/${release} `));
  const helmArgs = (namespace, release, flags) => [
    'upgrade',
    '--install',
    release,
    chart,
    '-n',
    namespace,
    '--reset-values',
    ...flags,
  ];
  return {
    slack,
    valkey,
    chart,
    about,
    helmArgs,
    async addBot(changes = {}) {
      const port = await freePort();
      const KEDGE_CONFIG = await writeConfig(podLab, { ...labConfig, ...config, ...changes });
      const own = { REDIS_URL: valkey.url, KEDGE_CONFIG, KEDGE_LEASE: '3s', PORT: String(port), HOST: '127.0.0.1' };
      const bot = await startBot(podLab, { ...slack.socketEnv, ...own, ...env });
      bots.push(bot);
      return { ...bot, metrics: async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text() };
    },
    deploy: (major, namespace, release, flags = [], helmEnv = {}) =>
      podLab.tryHelm(major, helmArgs(namespace, release, flags), helmEnv),
    /** The release's message in the channel. */
    announced: (namespace, release, index = 0) =>
      waitFor(`a message about ${release}`, () => about(namespace, release)[index], 170_000),
    reply: (message, text) =>
      slack.waitForMessage((each) => each.threadTs === message.ts && textOf(each).includes(text), {
        timeoutMs: 170_000,
      }),
    async stop() {
      await Promise.all(bots.map((bot) => bot.stop()));
      await Promise.all([slack.stop(), valkey.stop()]);
    },
  };
}
