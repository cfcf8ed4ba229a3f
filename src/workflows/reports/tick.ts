import type { Logger } from 'pino';
import { attempt, describeError } from '../../base/errors.js';
import { clustersIn, parseScope } from '../../model/finding/report-scope.js';
import type { Config } from '../../platform/config/config.js';
import { kindOfFailure } from '../../platform/slack-api/retry.js';
import type { Policy } from '../access/policy.js';
import { assertMayReport } from '../access/report-access.js';
import { noSuchCluster } from './admit-report.js';
import { compare } from './compare.js';
import { composeReport, type OutgoingReport } from './compose.js';
import { enforcedIntervalMs } from './frequency.js';
import { toLatest } from './latest.js';
import type { ReportSender } from './report-sender.js';
import type { ReportStorage } from './report-store.js';
import { failedScan, type Scan } from './scan.js';
import { requestScan } from './scan-worker.js';
import type { Schedule } from './schedule.js';
import { driftKnownIn, type Seen, seenBy } from './seen.js';

export interface Tick {
  id: string;
  report: string;
  dueAt: number;
  asked: boolean;
}

export interface TickParts extends ReportStorage {
  config: Config;
  policy: Policy;
  log: Logger;
}

/** Safe to repeat. The caller holds the report's lock. */
export async function workOnTick(
  parts: TickParts,
  sender: ReportSender,
  tick: Tick,
  signal: AbortSignal,
): Promise<void> {
  const { outbox } = parts.reports;
  const hasBegun = 0 in (await outbox.claims(tick.id));
  const delivery = hasBegun ? await outbox.get(tick.id) : await prepare(parts, tick, signal);
  if (delivery) await sender.deliver(delivery, signal);
}

async function prepare(parts: TickParts, tick: Tick, signal: AbortSignal): Promise<OutgoingReport | undefined> {
  const { reports } = parts;
  const { id, report, dueAt, asked } = tick;
  const schedule = await reports.schedule(report);
  if (!schedule) return undefined;
  const seen = seenBy(schedule, await reports.seen(report));
  const at = new Date().toISOString();
  const intervalMs = enforcedIntervalMs(parts.policy, schedule);
  // A report that began after this one was due has said it all. So ticks cannot pile up behind a slow scan.
  if (!asked && seen.last && seen.last.tick !== id && Date.parse(seen.last.at) + intervalMs > dueAt) return undefined;

  const scans = await scanAll(parts, schedule, seen, signal);
  signal.throwIfAborted();
  // It may have been removed or changed meanwhile.
  const now = await reports.schedule(report);
  if (now?.channel !== schedule.channel || now.scope !== schedule.scope) return undefined;
  const before = await reports.latestOf(report);
  await reports.saveLatest(
    report,
    scans.map((scan) =>
      toLatest(
        scan,
        before.find(({ cluster }) => cluster === scan.cluster),
      ),
    ),
  );

  const comparison = compare(seen, scans, await reports.snoozes(), new Date());
  const isSilent = schedule.quiet && !asked && !comparison.changed;
  await reports.amendSnoozes(comparison.upkeep.snoozes);
  await reports.saveSeen(report, {
    ...seen,
    findings: comparison.upkeep.seen,
    notBefore: intervalMs > 0 ? new Date(Date.parse(at) + intervalMs).toISOString() : undefined,
    last: { tick: id, at, outcome: isSilent ? 'not posted, because nothing changed' : 'not posted yet' },
  });
  parts.log.info({ report, tick: id, new: comparison.fresh.length, silent: isSilent }, 'Report');
  if (isSilent) return undefined;
  const delivery = { report, tick: id, channel: schedule.channel, parts: composeReport(schedule, dueAt, comparison) };
  await reports.outbox.open(delivery);
  return delivery;
}

async function scanAll(parts: TickParts, schedule: Schedule, seen: Seen, signal: AbortSignal): Promise<Scan[]> {
  const { scope } = schedule;
  const clusters = clustersIn(scope, parts.policy.clusterNames);
  if (clusters.length === 0) return [failedScan(parseScope(scope).cluster, scope, noSuchCluster(scope, []).message)];
  return Promise.all(
    clusters.map(async (cluster) => {
      const problem = await attempt(assertMayReport(parts.policy, schedule, cluster));
      if (!problem) return requestScan(parts, { cluster, scope, known: driftKnownIn(seen, cluster) }, signal);
      if (problem.code === 'forbidden' || kindOfFailure(problem) === 'refused')
        return failedScan(cluster, scope, describeError(problem));
      // Slack could not say who the author is, so the tick is tried again.
      throw problem;
    }),
  );
}
