import { attempt, KedgeError } from '../../../base/errors.js';
import { helmManagerOf } from '../../../model/field-ownership/managers.js';
import type { HelmWriter } from '../../../model/field-ownership/new-manager.js';
import { Masker } from '../../../model/masking/masker.js';
import { type Deployer, detectDeployer } from '../../../sources/helm/deployer.js';
import { readLive } from '../../../sources/helm/live-objects.js';
import { maskerFor } from '../../../sources/helm/revision.js';
import type { RunTarget } from '../target.js';

/** What holds for every write of one plan. */
export interface PlanContext {
  masker: Masker;
  deployer?: Deployer;
  helm?: HelmWriter;
}

export async function readPlanContext({ cluster, release }: RunTarget): Promise<PlanContext> {
  if (!release) return { masker: new Masker() };
  const newest = await release.revision(release.newest);
  const baseline = release.baseline ? await release.revision(release.baseline) : newest;
  const objects = await readLive(cluster, release.namespace, await baseline.objects());
  const masker = await maskerFor([baseline]);
  // A failed revision's manifest may be the very thing that cannot be parsed.
  if ((await attempt(maskerFor([newest], masker))) instanceof KedgeError) masker.learnValues(newest.values);
  const deployedAt = release.newest.modifiedAt;
  const manager = helmManagerOf(objects, deployedAt);
  return {
    masker: masker.learnObjects(objects.map(({ live }) => live)),
    deployer: detectDeployer(release, objects),
    // Helm 4 takes its method from the newest revision.
    helm: { serverSide: newest.applyMethod === 'ssa', manager, deployedAt },
  };
}
