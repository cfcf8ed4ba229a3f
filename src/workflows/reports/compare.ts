import { unique } from '../../base/collections.js';
import { type Finding, withoutConsequences, worstFirst } from '../../model/finding/finding.js';
import { byKey, isWorse, findingKey } from './finding-summary.js';
import { scanCovers, type Scan } from './scan.js';
import type { Seen, SeenFinding } from './seen.js';
import { isInForce, silences, type Snooze } from './snooze.js';

export interface Reported extends Finding, SeenFinding {
  /** Why a finding that was told before leads again. */
  again?: 'worse' | 'snooze ended';
}

/** The scans of one tick, held against what the channel has been told. */
export interface Comparison {
  scans: readonly Scan[];
  fresh: Reported[];
  persisting: Reported[];
  resolved: SeenFinding[];
  snoozed: Snooze[];
  /** Told before, and now where no scan could look. */
  unknown: SeenFinding[];
  /** Clusters and releases. Reasons are left out, since their wording varies while nothing changes. */
  unchecked: string[];
  /** The clusters that were not checked in full the last time, and are now. */
  recovered: string[];
  changed: boolean;
}

export function compare(seen: Seen, scans: readonly Scan[], snoozes: readonly Snooze[], now: Date): Comparison {
  const [told, snoozeOf, found] = [byKey(seen.findings), byKey(snoozes), byKey(scans.flatMap((scan) => scan.findings))];
  const at = now.toISOString();
  const [fresh, persisting, snoozed]: [Reported[], Reported[], Snooze[]] = [[], [], []];
  for (const finding of worstFirst(withoutConsequences([...found.values()]))) {
    const [before, snooze] = [told.get(findingKey(finding)), snoozeOf.get(findingKey(finding))];
    const announced = { ...finding, since: before?.since ?? at, announcedAt: at };
    if (snooze && silences(snooze, finding, now)) snoozed.push(snooze);
    else if (!before) fresh.push(announced);
    else if (isWorse(finding, before)) fresh.push({ ...announced, again: 'worse' });
    else if (snooze && !isInForce(snooze, now) && snooze.until > before.announcedAt)
      fresh.push({ ...announced, again: 'snooze ended' });
    else persisting.push({ ...announced, announcedAt: before.announcedAt });
  }

  // One that has become the evidence of another is not told again, and is not resolved either.
  const absent = seen.findings.filter((finding) => !found.has(findingKey(finding)));
  const resolved = new Set(absent.filter((finding) => scans.some((scan) => scanCovers(scan, finding))));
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
    resolved: [...resolved],
    snoozed,
    unknown: absent.filter(
      (finding) => !resolved.has(finding) && partial.some(({ cluster }) => cluster === finding.cluster),
    ),
    unchecked,
    recovered,
    changed: fresh.length + resolved.size > 0 || unchecked.join() !== seen.unchecked.join(),
  };
}
