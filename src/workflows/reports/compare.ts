import { unique } from '../../base/collections.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import { type Absences, judgeAbsences } from './absences.js';
import {
  byKey,
  changesSince,
  findingKey,
  type FindingSummary,
  isWorse,
  trackedIn,
  withFingerprint,
  withParts,
} from './finding-summary.js';
import type { Scan } from './scan.js';
import type { Seen, SeenFinding } from './seen.js';
import { covering, indexSnoozes, isInForce, type Snooze, type SnoozeIndex, snoozesHiding } from './snooze.js';

/** What a finding or one of its parts says now, and what it said before, if it was there. */
export interface FindingChange {
  now: string;
  before?: string;
}

export interface Reported extends Finding, SeenFinding {
  /** Why a finding that was told or snoozed before leads again. */
  again?: 'worse' | 'changed' | 'snooze ended';
  changes: FindingChange[];
}

/** The scans of one tick, held against what the channel has been told. */
export interface Comparison extends Pick<Absences, 'resolved' | 'unknown'> {
  scans: readonly Scan[];
  /** New, or with a reason to lead `again`. */
  fresh: Reported[];
  persisting: Reported[];
  /** One for each finding that is left out, in that finding's words. */
  snoozed: Snooze[];
  /** Clusters and releases. Reasons are left out, since their wording varies while nothing changes. */
  unchecked: string[];
  /** The clusters that were not checked in full the last time, and are now. */
  recovered: string[];
  changed: boolean;
  /** To store, whether or not the report is posted. */
  upkeep: { seen: SeenFinding[]; snoozes: Snooze[] };
}

export function compare(seen: Seen, scans: readonly Scan[], snoozes: readonly Snooze[], now: Date): Comparison {
  const all = [...byKey(scans.flatMap((scan) => scan.findings)).values()];
  const shown = worstFirst(withParts(all));
  const found = byKey([...all, ...shown]);
  const upToDate = <Stored extends FindingSummary>(stored: Stored): Stored =>
    withFingerprint(stored, found.get(findingKey(stored)));
  const [told, current] = [byKey(seen.findings.map(upToDate)), snoozes.map(upToDate)];
  const index = indexSnoozes(current);

  const [fresh, persisting, snoozed]: [Reported[], Reported[], Snooze[]] = [[], [], []];
  for (const finding of shown) {
    const [snooze] = snoozesHiding(index, finding, now).sort((a, b) => a.until.localeCompare(b.until));
    if (snooze) snoozed.push({ ...snooze, summary: finding.summary });
    else {
      const { leads, ...reported } = judge(finding, told, index, now);
      (leads ? fresh : persisting).push(reported);
    }
  }

  // One that has become the evidence of another is not told again, and is not resolved either.
  const { resolved, unknown, dropped } = judgeAbsences([...told.values()], found, scans);
  for (const finding of dropped) told.delete(findingKey(finding));
  const partial = scans.filter((scan) => scan.unchecked.length > 0);
  const unchecked = unique(
    partial.flatMap(({ cluster, gaps, releases }) =>
      releases === null ? [cluster] : [`${cluster}/`, ...gaps.map(({ release = '' }) => `${cluster}/${release}`)],
    ),
  ).sort();
  const recovered = scans
    .filter((scan) => !partial.includes(scan) && seen.unchecked.some((place) => place.split('/')[0] === scan.cluster))
    .map(({ cluster }) => cluster);
  return {
    scans,
    fresh,
    persisting,
    resolved,
    snoozed,
    unknown,
    unchecked,
    recovered,
    changed: fresh.length + resolved.length > 0 || unchecked.join() !== seen.unchecked.join(),
    upkeep: { seen: [...told.values()], snoozes: current.filter((snooze, at) => snooze !== snoozes[at]) },
  };
}

/** Holds a finding that no snooze hides against what the channel was told of it, or else what was snoozed. */
function judge(
  finding: Finding & FindingSummary,
  told: ReadonlyMap<string, SeenFinding>,
  snoozes: SnoozeIndex,
  now: Date,
): Reported & { leads: boolean } {
  const at = now.toISOString();
  const histories = trackedIn(finding).map((tracked) => {
    const [seen, snoozed = []] = [told.get(findingKey(tracked)), snoozes.get(findingKey(tracked))];
    const [cover] = covering(snoozes, tracked, now);
    const before = cover ?? seen ?? snoozed.find(({ snooze }) => isInForce(snooze, now));
    const hasWoken =
      !cover && snoozed.some(({ snooze }) => !isInForce(snooze, now) && seen && snooze.until > seen.announcedAt);
    return { tracked, seen, before, hasWoken };
  });
  const seen = histories.flatMap((each) => each.seen ?? []);
  const earlier = histories.flatMap(({ seen, before }) => [seen, before].filter((each) => each !== undefined));
  const since = seen.map((each) => each.since).sort()[0] ?? at;
  const leading = { ...finding, since, announcedAt: at, changes: [], leads: true };
  if (earlier.length === 0) return leading;

  const changes = histories.flatMap(({ tracked, before }): FindingChange[] => {
    if (!before) return [{ now: tracked.summary }];
    return changesSince(before, tracked).map((changed) => ({
      now: changed.summary,
      ...(changed === tracked && { before: before.summary }),
    }));
  });
  if (earlier.every((before) => isWorse(finding, before))) return { ...leading, changes, again: 'worse' };
  if (changes.length > 0) return { ...leading, changes, again: 'changed' };
  if (histories.some(({ hasWoken }) => hasWoken)) return { ...leading, again: 'snooze ended' };
  const announcedAt = seen.map((each) => each.announcedAt).sort();
  return { ...leading, announcedAt: announcedAt.at(-1) ?? at, leads: false };
}
