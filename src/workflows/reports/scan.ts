import type { Gap } from '../../analysis/explain/gaps.js';
import { matchesGlob } from '../../base/collections.js';
import type { Finding } from '../../model/finding/finding.js';
import { isInScope } from '../../model/finding/report-scope.js';
import type { FindingIdentity } from './finding-summary.js';

/** What one scan of one cluster did and did not look at. */
export interface Coverage {
  cluster: string;
  scope: string;
  at: string;
  /** The namespaces that Kedge may read there. Absent means all. */
  namespaces?: readonly string[];
  gaps: Gap[];
  /** Set when only these releases could be listed, so that another's absence shows nothing. */
  listedOnly?: string[];
  /** Why, in words. */
  unchecked: string[];
  /** The releases with a workload that has no finding, and is not known to work either. */
  unconfirmed?: string[];
  /** What a further permission would add. */
  notes?: string[];
  /** How many were examined. Null when the scan failed. */
  releases: number | null;
}

/** A problem that has no finding of its own, and is not gone either. */
export interface Leftover {
  /** `namespace/name`. */
  release: string;
  codes: string[];
  /** Absent means any. */
  subjects?: string[];
  /** An ignore rule, an autoscaler or another finding accounts for it. */
  isIgnored?: true;
}

/** The subjects of the `live-drift` findings that a report has told, by `namespace/name`. */
export type KnownDrift = Record<string, string[]>;

export interface Scan extends Coverage {
  findings: Finding[];
  leftovers?: Leftover[];
}

export function failedScan(cluster: string, scope: string, reason: string): Scan {
  return {
    cluster,
    scope,
    at: new Date().toISOString(),
    gaps: [{}],
    unchecked: [reason],
    releases: null,
    findings: [],
  };
}

/** Whether the scan would have found this, were it still so. */
export function scanCovers(
  { cluster, scope, namespaces, gaps, listedOnly }: Coverage,
  finding: FindingIdentity,
): boolean {
  const label = `${finding.namespace}/${finding.release}`;
  const hides = ({ release, codes }: Gap): boolean =>
    // A finding without a release may rest on any release of its namespace.
    (!release ||
      release === label ||
      (!finding.release && release.startsWith(finding.namespace ? `${finding.namespace}/` : ''))) &&
    (codes?.includes(finding.code) ?? true);
  return (
    finding.cluster === cluster &&
    isInScope(scope, finding) &&
    (finding.namespace === null ||
      (namespaces?.some((pattern) => matchesGlob(pattern, finding.targetNamespace ?? finding.namespace!)) ?? true)) &&
    (listedOnly?.includes(label) ?? true) &&
    !gaps.some(hides)
  );
}
