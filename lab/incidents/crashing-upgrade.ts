import type { PodLab } from '../pod-lab.js';
import { chartOf, objectYaml, service } from './objects.js';
import { pipelineFor, type Staged, type StageOptions } from './staging.js';

const release = 'orders';
const pods = { app: release };
const password = 'heron-pebble-4410';

/** Revision 2 is deployed, and its pods crash. The old ones are gone, so nothing serves. */
export async function stageCrashingUpgrade(lab: PodLab, options: StageOptions): Promise<Staged> {
  const { namespace } = options;
  const container = {
    name: 'app',
    image: 'registry.example.com/orders:{{ .Values.image.tag }}',
    envFrom: [{ secretRef: { name: 'orders-database' } }],
  };
  const chart = await chartOf(lab, release, '5.1.0', [
    objectYaml('v1', 'Secret', { name: 'orders-database' }, { stringData: { PASSWORD: password } }),
    objectYaml(
      'apps/v1',
      'Deployment',
      { name: release },
      {
        spec: {
          replicas: 2,
          strategy: { type: 'Recreate' },
          selector: { matchLabels: pods },
          template: { metadata: { labels: pods }, spec: { containers: [container] } },
        },
      },
    ),
    service({ name: release }),
  ]);
  const pipeline = pipelineFor(lab, options, release);
  await pipeline.deploy(chart, ['--set', 'image.tag=5.1.0']);
  await lab.kubectl(['-n', namespace, 'rollout', 'status', `deployment/${release}`]);
  await lab.setLog(
    namespace,
    release,
    `connecting to postgres://orders:${password}@db/orders\nfatal: column "currency" does not exist\n`,
  );
  await pipeline.deploy(chart, ['--set', 'image.tag=5.2.0-crash']);
  await lab.podWaiting(namespace, 'CrashLoopBackOff');
  return { release, namespace };
}
