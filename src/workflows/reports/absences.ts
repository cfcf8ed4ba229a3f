import { groupBy } from '../../base/collections.js';
import { findingKey } from './finding-summary.js';
import { type Scan, scanCovers } from './scan.js';
import type { SeenFinding } from './seen.js';

export interface Resolved extends SeenFinding {
  /** Of all that it stands for. */
  keys: string[];
}

/** What became of the findings that were told before, and that no scan lists now. */
export interface Absences {
  resolved: Resolved[];
  /** Where no scan could look. */
  unknown: SeenFinding[];
  /** Still there, and no finding any more, as under a new ignore rule. They are forgotten without a word. */
  dropped: SeenFinding[];
}

/** `found` is by `findingKey`. */
export function judgeAbsences(
  told: readonly SeenFinding[],
  found: ReadonlyMap<string, unknown>,
  scans: readonly Scan[],
): Absences {
  const [gone, unseen, dropped]: [SeenFinding[], SeenFinding[], SeenFinding[]] = [[], [], []];
  const leftovers = new Map(scans.map((scan) => [scan, groupBy(scan.leftovers ?? [], ({ release }) => release)]));
  for (const finding of told.filter((each) => !found.has(findingKey(each)))) {
    const scan = scans.find((each) => scanCovers(each, finding));
    const leftover = (scan && leftovers.get(scan)!.get(`${finding.namespace}/${finding.release}`))?.find(
      ({ codes, subjects }) => codes.includes(finding.code) && (subjects?.includes(finding.subject) ?? true),
    );
    if (leftover?.isIgnored) dropped.push(finding);
    else if (scan && !leftover) gone.push(finding);
    else if (!scan && scans.some(({ cluster, unchecked }) => cluster === finding.cluster && unchecked.length > 0))
      unseen.push(finding);
  }
  const sizes = groupBy(told, shownAs);
  return {
    resolved: [...groupBy(gone, shownAs)].flatMap(([key, some]) =>
      // A hotfix is resolved only with its last field.
      some.length === sizes.get(key)!.length && some.length > 1
        ? [{ ...some[0], ...some[0].group, keys: some.map(findingKey) }]
        : some.map((finding) => ({ ...finding, keys: [findingKey(finding)] })),
    ),
    unknown: [...groupBy(unseen, shownAs).values()].map(([first]) => first),
    dropped,
  };
}

function shownAs(finding: SeenFinding): string {
  return findingKey({ ...finding, ...finding.group });
}
