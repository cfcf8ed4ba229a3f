import type { Bot } from '../../app/server/wiring.js';
import { attempt, describeError } from '../../base/errors.js';
import type { Run } from '../../model/run/run.js';
import { areUninstalled, outlivesPredecessor } from '../../sources/helm/late-uninstall.js';
import { readRelease } from '../../sources/helm/list-releases.js';
import { readLive } from '../../sources/helm/live-objects.js';
import { deleteRecord } from '../../sources/helm/record-writes.js';
import { entryFor } from '../audit/audit-entry.js';

const WATCH_MS = 600_000;
const FIRST_PAUSE_MS = 1000;

/**
 * An uninstall that began before a run can go on after it, and would leave the run's revision as the release's
 * only trace. This takes one look for that, and gives the time until the next, if one is due.
 */
export async function watchForLateUninstall(bot: Bot, id: string): Promise<number | undefined> {
  const run = await bot.store.runs.get(id);
  if (run?.state !== 'succeeded' || !run.plan.newRevision) return undefined;
  const ageMs = Date.now() - Date.parse(run.finishedAt!);
  if (ageMs > 2 * WATCH_MS) return undefined;
  const isSettled = await attempt(withdrawIfLeft(bot, run));
  if (typeof isSettled !== 'boolean')
    bot.log.warn({ run: id, reason: describeError(isSettled) }, 'Could not check for a late uninstall');
  if (isSettled === true || ageMs >= WATCH_MS) return undefined;
  return Math.min(Math.max(FIRST_PAUSE_MS, ageMs), WATCH_MS - ageMs);
}

/** True once the run's revision is no longer the newest. */
async function withdrawIfLeft(bot: Bot, run: Run): Promise<boolean> {
  const { target, plan } = run;
  const cluster = await bot.policy.limitedFleet().member(target.cluster).open();
  const release = await readRelease(cluster, target.namespace, target.name);
  if (release?.newest.number !== plan.newRevision) return true;
  if (!outlivesPredecessor(release)) return false;
  const revision = await release.revision(release.newest);
  if (revision.runId !== run.id) return true;
  if (!areUninstalled(await readLive(cluster, target.namespace, await revision.objects()))) return false;
  await note(
    bot,
    run,
    `The release's objects and history have since been removed, all but revision ${revision.number}.`,
  );
  await deleteRecord(cluster, release.newest);
  await note(bot, run, `Withdrew revision ${revision.number}, as helm uninstall would have.`);
  return true;
}

/** In the message, its thread and the audit trail, once. */
async function note({ store, log }: Bot, { id }: Run, text: string): Promise<void> {
  log.info({ run: id }, text);
  await store.runs.change(id, ({ result, ...run }) =>
    !result || result.details.includes(text)
      ? undefined
      : {
          run: {
            result: { ...result, details: [...result.details, text] },
            log: [...run.log, { at: new Date().toISOString(), text }],
          },
          audit: [entryFor(run, 'step', { detail: text })],
        },
  );
}
