import { attempt, KedgeError } from '../../base/errors.js';
import { type Deployer, detectDeployer, hasTakenOver } from '../helm/deployer.js';
import { readLive } from '../helm/live-objects.js';
import type { Release } from '../helm/release.js';
import { parseRevision } from '../helm/revision.js';

/** The controller that has taken the release's objects over, for a command that would not read them otherwise. */
export async function readSuccessor(release: Release): Promise<Deployer | undefined> {
  const parsed = await parseRevision(await attempt(release.revision(release.baseline ?? release.newest)));
  if (parsed instanceof KedgeError) return undefined;
  const deployer = detectDeployer(release, await readLive(release.cluster, release.namespace, parsed.objects));
  return hasTakenOver(deployer) ? deployer : undefined;
}
