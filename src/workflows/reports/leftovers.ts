import { nameDrift, toDriftReport } from '../../analysis/drift/drift-report.js';
import { scanScope } from '../../analysis/drift/scan-scope.js';
import type { Explanation } from '../../analysis/explain/explain-scope.js';
import { refusalCodes } from '../../analysis/explain/refusals/refusal.js';
import type { ReleaseIdentity } from '../../model/release/outline.js';
import type { Config } from '../../platform/config/config.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { Scope } from '../../sources/releases/scope.js';
import { shareScan } from '../../sources/releases/shared-scans.js';
import type { KnownDrift, Leftover } from './scan.js';

// `explain` gives one finding for each cause, so a problem can lose its finding and stay.

/** Each says why the newest revision failed. A retry that is under way, or fails for another reason, mends none. */
const FAILED_DEPLOY = [
  ...Object.keys(refusalCodes),
  ...['upgrade-failed', 'hook-failed', 'hook-blocked', 'rollback-failed', 'force-replace'],
];

export function leftoversOfDeploys(explanation: Pick<Explanation, 'scope' | 'workloads' | 'findings'>): Leftover[] {
  const { scope, workloads, findings } = explanation;
  return [
    // A fix that a deploy has undone is no longer owed, and is not resolved either.
    ...findings
      .filter(({ code }) => code === 'fix-undone')
      .map(({ namespace, release, subject }): Leftover => ({
        release: `${namespace}/${release}`,
        codes: ['fix-not-in-source'],
        subjects: [subject],
        isIgnored: true,
      })),
    ...scope.observations.flatMap(({ release: { label, newest } }): Leftover[] => {
      if (newest.status === 'failed') return [{ release: label, codes: FAILED_DEPLOY }];
      const codes = [...FAILED_DEPLOY, 'partly-applied', 'rolled-back', 'helmrelease-not-ready'];
      return isPending(newest.status) ? [{ release: label, codes }] : [];
    }),
    // Workloads that fail for one reason share a finding, under the name of the first.
    ...workloads
      .filter(({ state }) => state === 'failing')
      .map(({ release, object }) => ({ release, codes: ['workload-failing'], subjects: [object] })),
  ];
}

/** Compares those releases again whose drift has lost its finding, to see whether the field is really back. */
export async function leftoversOfDrift(
  scope: Scope,
  known: KnownDrift,
  { findings }: Pick<Explanation, 'findings'>,
  { ignore }: Config,
): Promise<Leftover[]> {
  const codes = ['live-drift'];
  const listed = new Set(
    findings
      .filter(({ code }) => codes.includes(code))
      .map((each) => `${each.namespace}/${each.release} ${each.subject}`),
  );
  const hasLostSome = ({ label }: ReleaseIdentity): boolean =>
    known[label]?.some((subject) => !listed.has(`${label} ${subject}`)) ?? false;
  const doubtful = {
    ...scope,
    releases: scope.releases.filter(hasLostSome),
    declared: scope.declared.filter(hasLostSome),
  };
  return shareScan(doubtful, ['leftovers', ignore], async (turn) => {
    const leftovers: Leftover[] = [];
    for await (const scan of scanScope(turn, { ignore })) {
      const { label: release } = scan.release;
      const { state, drift, ignored = [], unreadable } = toDriftReport(scan, true);
      const isCompared = state !== 'stale' && unreadable.length === 0;
      leftovers.push(
        { release, codes, ...(isCompared && { subjects: drift.map(nameDrift) }) },
        { release, codes, subjects: ignored.map(nameDrift), isIgnored: true },
      );
    }
    return leftovers;
  });
}
