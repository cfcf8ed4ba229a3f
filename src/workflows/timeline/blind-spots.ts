import type { TimeWindow } from '../../analysis/timeline/event.js';
import { DAY_MS, formatTime, listOf } from '../../base/words.js';
import { JOURNAL_DAYS } from '../../remediation/engine/journal/journal.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import type { Scope } from '../../sources/releases/scope.js';
import { ALERT_KEPT_MS } from '../alerts/alert-store.js';

/** The default of the API server's `--event-ttl`, which a client cannot read. */
const EVENTS_KEPT_MS = 3_600_000;

export interface BlindSpotFacts {
  window: TimeWindow;
  now: number;
  scopes: readonly Pick<Scope, 'single' | 'declared'>[];
  hasRedis: boolean;
  /** The config routes alerts, or Redis has some. */
  hearsAlerts: boolean;
  /** Clusters of runs and alerts in the window, which the caller's config does not have. */
  unknownClusters: string[];
}

/** What a timeline of this window cannot show, however well every read went. */
export function describeBlindSpots(facts: BlindSpotFacts): string[] {
  const { window, now, scopes, hasRedis, hearsAlerts, unknownClusters } = facts;
  const age = now - window.since;
  const lines = [
    age > EVENTS_KEPT_MS &&
      `Warnings that ended before ${formatTime(now - EVENTS_KEPT_MS)} may be gone: by default, Kubernetes keeps them for an hour.`,
    "Hand edits: Kubernetes keeps only each tool's last edit of an object, and not who used the tool. An edit that removed a field, or was overwritten since, is not shown. The drift command shows what differs now.",
    scopes.some(({ single }) => !single) &&
      'An edit of a custom resource or another rare kind, or a deleted object, may show only if you name the release. An uninstalled release leaves no records by default.',
    scopes.some(({ declared }) => declared.some(applicationOf)) &&
      'Argo CD keeps a failed sync or a self-heal only until the next one. What a commit changed is in Git.',
    !hasRedis && 'REDIS_URL is not set, so alerts, and runs that never started, are missing.',
    hasRedis && !hearsAlerts && "No alerts are shown, since Kedge's config routes none.",
    hasRedis && hearsAlerts && age > ALERT_KEPT_MS && `Kedge keeps alerts for ${ALERT_KEPT_MS / DAY_MS} days.`,
    age > JOURNAL_DAYS * DAY_MS &&
      `Runs from more than ${JOURNAL_DAYS} days ago may be missing, since their journals expire.${hasRedis ? ' The audit command has those from Slack.' : ''}`,
    unknownClusters.length > 0 &&
      `Left out: the runs and alerts that Redis has for ${listOf(unknownClusters)}. If that is one of these clusters under another name, use the bot's config.`,
  ];
  return lines.filter((line) => typeof line === 'string');
}
