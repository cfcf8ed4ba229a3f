import { attempt, KedgeError } from '../../../base/errors.js';
import type { ManagerEntry } from '../../../model/field-ownership/managed-fields.js';
import { Masker } from '../../../model/masking/masker.js';
import { helmEntries, releaseOf } from '../../../model/release/marks.js';
import { detectDeployer, type Deployer } from '../../../sources/helm/deployer.js';
import { readLive } from '../../../sources/helm/live-objects.js';
import { maskerFor } from '../../../sources/helm/revision.js';
import type { RunTarget } from '../target.js';
import type { TargetObject } from '../target-reader.js';

/** What holds for every write of one plan. */
export interface PlanContext {
  masker: Masker;
  deployer?: Deployer;
  /** How the next upgrade will write, and under which manager's name. */
  helm?: { serverSide: boolean; manager: string; deployedAt: number };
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
  const manager = objects.flatMap(({ live }) => (live ? helmEntries(live, deployedAt) : []))[0]?.manager ?? 'helm';
  return {
    masker: masker.learnObjects(objects.map(({ live }) => live)),
    deployer: detectDeployer(release, objects),
    // Helm 4 takes its method from the newest revision.
    helm: { serverSide: newest.applyMethod === 'ssa', manager, deployedAt },
  };
}

/** The managedFields entry that should hold what Kedge writes to this object. */
export function newManagerEntry(
  { helm }: PlanContext,
  { ref, live, recorded }: TargetObject,
  override: boolean,
): ManagerEntry {
  const entry = (manager: string, operation: 'Apply' | 'Update'): ManagerEntry => {
    const time = new Date().toISOString().replace(/\.\d+/, '');
    return { manager, operation, apiVersion: ref.apiVersion, fieldsType: 'FieldsV1', time };
  };
  const own = live && (recorded || releaseOf(live)) ? helmEntries(live, helm?.deployedAt ?? Infinity) : [];
  const applied = own.find(({ operation }) => operation === 'Apply');
  if (!helm || !recorded) return applied ?? entry('kedge', 'Update');
  if (helm.serverSide) return entry((applied ?? own[0])?.manager ?? helm.manager, 'Apply');
  // A client-side upgrade meets no conflicts, so a departure from the record can bear its writer's name.
  return entry(override ? 'kedge' : (own[0]?.manager ?? helm.manager), 'Update');
}
