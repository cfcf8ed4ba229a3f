import type { Lab } from '../lab.js';
import type { Finished } from '../processes.js';
import { chartOf, deployment, service } from './objects.js';
import { confirm, failureOf, pipelineFor, type Refused, type StagedRelease, type StageOptions } from './staging.js';

export interface ImmutableSelector extends StagedRelease {
  /** An upgrade to the new image that keeps the old selector. */
  upgradeKeepingSelector(extraArgs?: string[]): Promise<Finished>;
}

const release = 'checkout';
const oldPods = { app: release };
const newPods = { 'app.kubernetes.io/name': release };

/** Revision 1, and an upgrade that relabels the pods of Deployment/checkout and Service/checkout. */
async function prepareImmutableSelector(lab: Lab, options: StageOptions): Promise<ImmutableSelector> {
  const chart = (version: string, pods: object): Promise<string> =>
    chartOf(lab, release, version, [
      deployment({ name: release }, `registry.example.com/checkout:${version}`, pods),
      service({ name: release }, pods),
    ]);
  const pipeline = pipelineFor(lab, options, release);
  await pipeline.deploy(await chart('1.4.0', oldPods));
  return {
    ...(await pipeline.next(await chart('2.0.0', newPods))),
    upgradeKeepingSelector: async (extraArgs) => pipeline.upgrade(await chart('2.0.1', oldPods), extraArgs),
  };
}

/** Revision 2 failed on the Deployment's selector after changing the Service's, which now matches no pods. */
export async function stageImmutableSelector(lab: Lab, options: StageOptions): Promise<ImmutableSelector & Refused> {
  const staged = await prepareImmutableSelector(lab, options);
  const error = failureOf(await staged.upgrade(), /spec\.selector: Invalid value: .*field is immutable/);
  const { spec } = await lab.get<{ spec: { selector: object } }>(options.namespace, `service/${release}`);
  confirm('the Service takes the new selector', 'app.kubernetes.io/name' in spec.selector);
  return { ...staged, error };
}
