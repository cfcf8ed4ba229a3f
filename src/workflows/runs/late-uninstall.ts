import { attempt, describeError } from '../../base/errors.js';
import { isApplied, type Run } from '../../model/run/run.js';
import { journalIdOf } from '../../model/run/stages.js';
import { areUninstalled, outlivesPredecessor } from '../../sources/helm/late-uninstall.js';
import { readRelease } from '../../sources/helm/list-releases.js';
import { readLive } from '../../sources/helm/live-objects.js';
import { deleteRecord } from '../../sources/helm/record-writes.js';
import { addAfterword } from './transitions.js';
import type { RunWorkerParts } from './work-on-run.js';

const WATCH_MS = 600_000;
const FIRST_PAUSE_MS = 1000;

type Parts = Pick<RunWorkerParts, 'runs' | 'policy' | 'log'>;

/**
 * An uninstall that began before a run can go on after it, and would leave the run's revision as the release's
 * only trace. This takes one look for that, and gives the time until the next, if one is due.
 */
export async function watchForLateUninstall(parts: Parts, id: string): Promise<number | undefined> {
  const run = await parts.runs.get(id);
  if (!run || !isApplied(run) || !run.plan.newRevision) return undefined;
  const ageMs = Date.now() - Date.parse(run.finishedAt!);
  if (ageMs > 2 * WATCH_MS) return undefined;
  const isSettled = await attempt(withdrawIfLeft(parts, run));
  if (typeof isSettled !== 'boolean')
    parts.log.warn({ run: id, reason: describeError(isSettled) }, 'Could not check for a late uninstall');
  if (isSettled === true || ageMs >= WATCH_MS) return undefined;
  return Math.min(Math.max(FIRST_PAUSE_MS, ageMs), WATCH_MS - ageMs);
}

/** True once the run's revision is no longer the newest. */
async function withdrawIfLeft({ runs, policy, log }: Parts, run: Run): Promise<boolean> {
  const { id, target, plan } = run;
  const tell = async (text: string): Promise<void> => {
    log.info({ run: id }, text);
    await runs.change(id, (stored) => addAfterword(stored, text));
  };
  const cluster = await policy.limitedFleet().member(target.cluster).open();
  const release = await readRelease(cluster, target.namespace, target.name);
  if (release?.newest.number !== plan.newRevision) return true;
  if (!outlivesPredecessor(release)) return false;
  const revision = await release.revision(release.newest);
  if (revision.runId !== journalIdOf(run)) return true;
  if (!areUninstalled(await readLive(cluster, target.namespace, await revision.objects()))) return false;
  await tell(`The release's objects and history have since been removed, all but revision ${revision.number}.`);
  await deleteRecord(cluster, release.newest);
  await tell(`Withdrew revision ${revision.number}, as helm uninstall would have.`);
  return true;
}
