import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { isHelmProgram } from '../../model/field-ownership/managers.js';
import { readRelease } from '../../sources/helm/list-releases.js';
import type { Release } from '../../sources/helm/release.js';
import { underHelmRelease } from '../../sources/releases/reconcilers.js';
import type { ReleaseScan } from './scan.js';

/** The cluster's clock may be behind this one. */
const CLOCK_SKEW_MS = 30_000;

/**
 * A wide scan can take minutes, and a deploy in that time would pass for drift from the record that was listed.
 * Gives what is there in its place now, which may be nothing. Undefined when the listing still holds.
 */
export async function readIfRedeployed(
  release: Release,
  { drift, unreadable, objects }: ReleaseScan,
  listedAt: number,
): Promise<Release[] | undefined> {
  const { cluster, storageNamespace, name, newest, reconciler } = release;
  if (drift.length + unreadable.length === 0) return undefined;
  const since = Math.max(listedAt - CLOCK_SKEW_MS, newest.modifiedAt);
  const mayHaveMoved =
    drift.some(({ change }) => change === 'missing') ||
    unreadable.some(({ problem }) => problem.code === 'not-found') ||
    objects.some(({ live }) =>
      managersOf(live).some(({ manager, time }) => isHelmProgram(manager) && Date.parse(time ?? '') >= since),
    );
  if (!mayHaveMoved) return undefined;
  const current = await readRelease(cluster, storageNamespace, name);
  if (current?.newest.uid === newest.uid && current.newest.resourceVersion === newest.resourceVersion) return undefined;
  return current ? [reconciler ? underHelmRelease(current, reconciler.object) : current] : [];
}
