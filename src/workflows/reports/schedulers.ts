import { KedgeError } from '../../base/errors.js';
import { FORMAT } from '../../base/stored-format.js';
import { clustersIn, parseScope } from '../../model/finding/report-scope.js';
import type { Person } from '../../model/run/run.js';
import type { Config } from '../../platform/config/config.js';
import { type AuditEntry, auditEntry } from '../audit/audit-entry.js';
import { reportQueues } from './queues.js';
import type { ReportStorage, ReportStore } from './report-store.js';
import { describeSchedule, type Schedule } from './schedule.js';

const LOCK_MS = 5000;
const OVERDUE_MS = 60_000;

/** One entry for each cluster of the report, since the trail is read by cluster. */
export function scheduleEntries(
  verb: string,
  schedule: Schedule,
  clusters: readonly string[],
  person?: Person,
): AuditEntry[] {
  const target = parseScope(schedule.scope);
  const matching = clustersIn(schedule.scope, clusters);
  return (matching.length > 0 ? matching : [target.cluster]).map((cluster) =>
    auditEntry('report', { person, target: { ...target, cluster }, detail: `${verb} ${describeSchedule(schedule)}` }),
  );
}

/**
 * Makes this process's config the one that counts, unless a process that started later is alive.
 * So old and new replicas do not undo each other during a rollout, and a rollout that is taken back is too.
 */
export async function offerConfig(
  { reports, config, leaseMs }: { reports: ReportStore; config: Pick<Config, 'reports'>; leaseMs: number },
  clusters: string[],
  startedAt: number,
): Promise<void> {
  const held = await reports.botConfig();
  if (held && held.startedAt > startedAt && held.heldUntil > Date.now()) return;
  const heldUntil = Date.now() + 2 * leaseMs;
  await reports.saveBotConfig({ format: FORMAT, startedAt, heldUntil, clusters, reports: config.reports });
  for (const added of await reports.added()) {
    if (config.reports.some(({ name }) => name === added.name))
      await reports.remove(added.name, scheduleEntries('the config replaced', added, clusters));
  }
}

/** Gives each report one job scheduler, and removes all that belongs to no report. Any process may do it at any time. */
export async function syncSchedulers({ database, reports }: ReportStorage): Promise<void> {
  const { reports: queue } = reportQueues(database);
  await database.withLock('report-schedulers', LOCK_MS, async (lost) => {
    const [schedules, schedulers] = await Promise.all([reports.schedules(), queue.getJobSchedulers()]);
    const skipped = await reports.skipped();
    // A report that only a later Kedge can read keeps its scheduler and its state.
    const names = [...schedules.map(({ name }) => name), ...skipped.map(({ key }) => key)];
    lost.throwIfAborted();
    for (const { key } of schedulers) if (!names.includes(key)) await queue.removeJobScheduler(key);
    await reports.forgetAllBut(names);
    for (const { name, cron, timezone } of schedules) {
      lost.throwIfAborted();
      const pattern = cron.trim();
      const current = schedulers.find(({ key }) => key === name);
      // Each tick adds the next. If Redis failed just then, the chain is broken.
      const next = current?.next ?? 0;
      const isBroken = next < Date.now() - OVERDUE_MS && !(await queue.getJob(`repeat:${name}:${next}`));
      // Writing a scheduler anew would drop a tick that fell due while no worker ran.
      if (isBroken || current?.pattern !== pattern || current.tz !== timezone)
        await queue.upsertJobScheduler(name, { pattern, tz: timezone }, { data: { report: name } });
    }
    if (skipped.length > 0)
      throw new KedgeError('corrupt-record', `Skipped: ${skipped.map(({ reason }) => reason).join(' ')}`);
  });
}
