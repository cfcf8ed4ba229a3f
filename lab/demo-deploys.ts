import { chartOf, deployment, service } from './incidents/objects.js';
import { pipelineFor } from './incidents/staging.js';
import type { PodLab } from './pod-lab.js';
import type { SlackStandIn } from './slack/index.js';

const name = 'tickets';

/** Installs a release that works, and gives the page two buttons that upgrade it with real Helm, without `--wait`. */
export async function offerDeploys(lab: PodLab, slack: SlackStandIn): Promise<void> {
  await lab.createNamespace(name);
  const image = `registry.example.com/${name}:{{ .Values.image.tag }}`;
  const chart = await chartOf(lab, name, '2.0.0', [deployment({ name }, image), service({ name })]);
  const pipeline = pipelineFor(lab, { helm: 4, namespace: name }, name);
  await pipeline.deploy(chart, ['--set', 'image.tag=2.0.0', '--wait']);
  await lab.setLog(name, name, 'reading the settings\nfatal: SEAT_MAP_URL is not set\n');

  let minor = 0;
  const deploy = (suffix: string) => async (): Promise<void> => {
    const tag = `2.${++minor}.0${suffix}`;
    await pipeline.deploy(chart, ['--set', `image.tag=${tag}`]);
    slack.postForeign(`Deployed ${name} ${tag} to production.\n\`\`\`Release "${name}" has been upgraded.\`\`\``);
  };
  slack.pipelines.set('A version that crashes', deploy('-crash')).set('A version that works', deploy(''));
}
