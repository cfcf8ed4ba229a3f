import type { PodLab } from '../pod-lab.js';
import { chartOf, deployment, objectYaml } from './objects.js';
import { failureOf, pipelineFor, type Refused, type Staged, type StageOptions } from './staging.js';

const release = 'ledger';

/** Revision 2 failed at its migration Job, which has no delete policy that would clear it before the next try. */
export async function stageFailedHook(lab: PodLab, options: StageOptions): Promise<Staged & Refused> {
  const { namespace } = options;
  const annotations = { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  const containers = [{ name: 'migrate', image: 'registry.example.com/ledger-migrations:crash-3' }];
  const job = { spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers } } } };
  const chart = (version: string): Promise<string> =>
    chartOf(lab, release, version, [
      deployment({ name: release }, `registry.example.com/ledger:${version}`),
      objectYaml('batch/v1', 'Job', { name: 'ledger-migrate', annotations }, job),
    ]);
  const pipeline = pipelineFor(lab, options, release);
  await pipeline.deploy(await chart('2.0.0'));
  await lab.setLog(namespace, 'ledger-migrate', 'migration 0042 failed: lock timeout on table entries\n');
  const error = failureOf(await pipeline.upgrade(await chart('2.1.0')), /pre-upgrade hooks failed/);
  return { release, namespace, error };
}
