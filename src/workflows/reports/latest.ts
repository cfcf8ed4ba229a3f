import { FORMAT } from '../../base/stored-format.js';
import { isInScope } from '../../model/finding/report-scope.js';
import { byKey, type FindingSummary, summaryOf, withParts } from './finding-summary.js';
import { type Coverage, type Scan, scanCovers } from './scan.js';

export interface CurrentFinding extends FindingSummary {
  /** When a scan last found it. */
  foundAt: string;
}

/** One report's latest scan of one cluster, whether or not it was posted. It keeps what that scan could not check. */
export interface LatestScan extends Coverage {
  format: typeof FORMAT;
  /** When a scan last got through. */
  reachedAt: string | undefined;
  findings: CurrentFinding[];
}

export function toLatest(scan: Scan, before: LatestScan | undefined): LatestScan {
  const kept = before?.findings.filter((finding) => isInScope(scan.scope, finding) && !scanCovers(scan, finding)) ?? [];
  const found = withParts(scan.findings).map((finding) => ({ ...summaryOf(finding), foundAt: scan.at }));
  const { leftovers, ...coverage } = scan;
  return {
    ...coverage,
    format: FORMAT,
    reachedAt: scan.releases === null ? before?.reachedAt : scan.at,
    findings: [...byKey([...kept, ...found]).values()],
  };
}

/** Each finding once. Where reports overlap, the later scan counts. */
export function currentFindings(scans: readonly LatestScan[]): CurrentFinding[] {
  const standing = scans
    .flatMap(({ findings }) => findings)
    .filter((finding) => !scans.some((scan) => scan.at > finding.foundAt && scanCovers(scan, finding)))
    .sort((a, b) => a.foundAt.localeCompare(b.foundAt));
  return [...byKey(standing).values()];
}
