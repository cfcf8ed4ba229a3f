import { FORMAT } from '../../base/stored-format.js';
import { isInScope } from '../../model/finding/report-scope.js';
import { byKey, type TrackedFinding } from './finding-summary.js';
import type { KnownDrift } from './scan.js';
import type { Schedule } from './schedule.js';

export interface SeenFinding extends TrackedFinding {
  /** When a report first told of it. */
  since: string;
  /** When a report last led with it. */
  announcedAt: string;
}

/** What one report has told its channel. */
export interface Seen {
  format: typeof FORMAT;
  channel: string;
  findings: SeenFinding[];
  /** The clusters and releases that it last named as unchecked. */
  unchecked: string[];
  /** The latest tick to have begun, and what came of it. */
  last?: { tick: string; at: string; outcome: string };
  /** Set while the config's `minReportInterval` makes it skip ticks. */
  notBefore?: string;
}

/** What one message tells the channel. */
export interface Told {
  findings: SeenFinding[];
  /** Keys. */
  resolved: string[];
  unchecked?: string[];
}

/** Another channel has seen nothing, and what has left the scope is forgotten rather than resolved. */
export function seenBy({ channel, scope }: Schedule, stored: Seen | undefined): Seen {
  if (stored?.channel !== channel) return { format: FORMAT, channel, findings: [], unchecked: [] };
  return { ...stored, findings: stored.findings.filter((finding) => isInScope(scope, finding)) };
}

export function driftKnownIn({ findings }: Seen, cluster: string): KnownDrift {
  const known: KnownDrift = {};
  for (const finding of findings)
    if (finding.cluster === cluster && finding.code === 'live-drift')
      (known[`${finding.namespace}/${finding.release}`] ??= []).push(finding.subject);
  return known;
}

export function afterTelling(seen: Seen, { findings, resolved, unchecked = seen.unchecked }: Told): Seen {
  const known = byKey([...seen.findings, ...findings]);
  for (const key of resolved) known.delete(key);
  return { ...seen, findings: [...known.values()], unchecked };
}
