import { attempt, KedgeError, refusal } from '../../../base/errors.js';
import { helmManagerOf } from '../../../model/field-ownership/managers.js';
import type { HelmWriter } from '../../../model/field-ownership/new-manager.js';
import { Masker } from '../../../model/masking/masker.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { readSyncedObjects } from '../../../sources/argocd/synced-objects.js';
import { type Deployer, detectDeployer, hasTakenOver } from '../../../sources/helm/deployer.js';
import { type LiveObject, readLive } from '../../../sources/helm/live-objects.js';
import { describeStaleRecord, unconfirmedNamespace } from '../../../sources/helm/placement.js';
import { maskerFor } from '../../../sources/helm/revision.js';
import { applicationOf, type DeclaredRelease } from '../../../sources/releases/reconcilers.js';
import type { RunTarget } from '../target.js';

/** What holds for every write of one plan. */
export interface PlanContext {
  masker: Masker;
  deployer?: Deployer;
  helm?: HelmWriter;
  /** An Application's objects. */
  synced?: LiveObject[];
  /** A Helm release's objects. */
  objects?: LiveObject[];
}

export async function readPlanContext({ cluster, release, declared }: RunTarget): Promise<PlanContext> {
  if (!release) return declared ? readDeclared(cluster, declared) : { masker: new Masker(cluster.access) };
  const [newest, baseline] = await Promise.all([
    release.revision(release.newest),
    release.revision(release.baseline ?? release.newest),
  ]);
  const recorded = await baseline.objects();
  const misplaced = unconfirmedNamespace(release, { revision: baseline, objects: recorded });
  if (misplaced) throw misplaced;
  const objects = await readLive(cluster, release.namespace, recorded);
  const deployer = detectDeployer(release, objects);
  if (hasTakenOver(deployer))
    throw refusal(
      describeStaleRecord(release, deployer),
      'Kedge plans no fix from a stale record. Run the fix on the release that deploys the objects now.',
    );
  const masker = await maskerFor([baseline], new Masker(cluster.access));
  // A failed revision's manifest may be the very thing that cannot be parsed.
  if ((await attempt(maskerFor([newest], masker))) instanceof KedgeError) masker.learnValues(newest.values);
  const deployedAt = release.newest.modifiedAt;
  const manager = helmManagerOf(objects, deployedAt);
  return {
    masker: masker.learnObjects(objects.map(({ live }) => live)),
    deployer,
    objects,
    // Helm 4 takes its method from the newest revision.
    helm: { serverSide: newest.applyMethod === 'ssa', manager, deployedAt },
  };
}

async function readDeclared(cluster: Cluster, declared: DeclaredRelease): Promise<PlanContext> {
  const [synced = []] = await readSyncedObjects(cluster, [applicationOf(declared) ?? {}]);
  const masker = new Masker(cluster.access).learnObjects(synced.flatMap(({ live, recorded }) => [live, recorded.body]));
  return { masker, deployer: detectDeployer(declared, synced), synced };
}
