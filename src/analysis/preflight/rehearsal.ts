import type { Conclusion } from '../../model/finding/finding.js';
import { ClusterFacts } from './cluster-facts.js';
import type { Deploy, DeployedObject } from './deploy.js';
import { type DryRun, dryRunObject } from './dry-run.js';
import type { NextPods } from './pods/next-pods.js';
import { nextPodsOf } from './workloads.js';

/** A deploy, and what the server said to its writes. */
export interface Rehearsal {
  deploy: Deploy;
  dryRuns: DryRun[];
  /** Those of the hooks that this deploy runs. */
  hookRuns: DryRun[];
  /** Of each workload that Helm can write, hooks included. */
  pods: NextPods[];
  facts: ClusterFacts;
}

/** A text is a note: something worth knowing that is no finding. */
export type Predicted = Conclusion | string;

export async function rehearse(deploy: Deploy): Promise<Rehearsal> {
  const ask = (objects: readonly DeployedObject[]): Promise<DryRun[]> =>
    Promise.all(
      objects.filter(({ unserved, problem }) => !unserved && !problem).map((each) => dryRunObject(each, deploy)),
    );
  const [dryRuns, hookRuns] = await Promise.all([ask(deploy.targets), ask(deploy.hooks)]);
  return { deploy, dryRuns, hookRuns, pods: nextPodsOf([...dryRuns, ...hookRuns]), facts: new ClusterFacts(deploy) };
}
