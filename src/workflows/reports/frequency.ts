import { refusal } from '../../base/errors.js';
import { count, DAY_MS, parseSpan } from '../../base/words.js';
import { clustersIn } from '../../model/finding/report-scope.js';
import { shortestIntervalMs } from '../../platform/config/cron.js';
import type { Policy } from '../access/policy.js';
import type { Schedule } from './schedule.js';

const SENSIBLE_MS = 5 * 60_000;
const UNITS = Object.entries({ day: DAY_MS, hour: 3_600_000, minute: 60_000, second: 1000 });

type Limits = Pick<Policy, 'clusterNames' | 'environmentOf'>;

/** The strictest `minReportInterval` of its clusters, if the schedule is faster than that, or else 0. The config's own reports have no limit. */
export function enforcedIntervalMs(policy: Limits, { scope, cron, author }: Schedule): number {
  const limits = clustersIn(scope, policy.clusterNames).map(
    (cluster) => parseSpan(policy.environmentOf(cluster).minReportInterval ?? '') ?? 0,
  );
  const limit = author ? Math.max(0, ...limits) : 0;
  return limit > 0 && shortestIntervalMs(cron) < limit ? limit : 0;
}

export function assertAllowedFrequency(policy: Limits, schedule: Schedule): void {
  const limit = enforcedIntervalMs(policy, schedule);
  if (limit === 0) return;
  throw refusal(
    `The report was not added: it would run ${every(shortestIntervalMs(schedule.cron))}, and Kedge's config allows one run ${every(limit)} at most.`,
    'Choose a slower schedule, or ask an admin to lower minReportInterval.',
  );
}

export function frequencyWarnings({ cron, quiet }: Pick<Schedule, 'cron' | 'quiet'>): string[] {
  const interval = shortestIntervalMs(cron);
  if (interval >= SENSIBLE_MS) return [];
  const hasSeconds = cron.trim().split(/\s+/).length === 6;
  return [
    [
      `It runs as often as ${every(interval)}, and each run scans the cluster${quiet ? '' : ' and posts in the channel'}.`,
      hasSeconds && 'This schedule has six fields, so its first field counts seconds.',
      'For every 15 minutes, use "*/15 * * * *".',
    ]
      .filter(Boolean)
      .join(' '),
  ];
}

function every(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms % each === 0)!;
  return `every ${ms === size ? unit : count(ms / size, unit)}`;
}
