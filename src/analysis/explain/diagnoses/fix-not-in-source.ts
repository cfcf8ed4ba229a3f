import { describeDuration } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { SourceChange } from '../../../model/finding/source-change.js';
import { repositoryFor } from '../../../platform/config/repositories.js';
import { outstandingRepairs } from '../../repairs/outstanding-repairs.js';
import { describeRepairedFields, describeRepairRun } from '../../repairs/repair-words.js';
import { listRepaired, nameRepaired, type Repair } from '../../repairs/repair.js';
import { sourceChangeFor } from '../../repairs/source-change.js';
import { withoutIgnored } from '../history/repairs.js';
import { perAnyRelease } from '../observation/diagnosis.js';
import type { AnyObservation } from '../observation/observation.js';

export const fixNotInSource = perAnyRelease({
  codes: {
    'fix-not-in-source':
      'A run has fixed something that no deploy has rendered yet, so the next one may undo it. Information.',
  },
  diagnose(seen) {
    if (seen.release.newest.status.startsWith('uninstall')) return [];
    return withoutIgnored(outstandingRepairs(seen), seen).map((repair) => concludeOutstanding(repair, seen));
  },
});

export function concludeOutstanding(repair: Repair, seen: AnyObservation): Conclusion {
  const { run, fields, returnsTo } = repair;
  const sourceChange = sourceChangeFor(repair, seen);
  const age = describeDuration(seen.now.getTime() - run.at);
  return {
    code: 'fix-not-in-source',
    severity: 'info',
    subject: `run ${run.id}`,
    state: fields.map((field) => nameRepaired(field, seen)).join('\n'),
    summary: returnsTo
      ? `The next deploy may undo a rollback from ${age} ago (run ${run.id}).`
      : `The next deploy may undo a fix from ${age} ago (run ${run.id}): ${listRepaired(fields, seen)}.`,
    cause: `${describeRepairRun(repair)} No deploy has shown since that the source has that change.`,
    evidence: describeRepairedFields(fields, seen, 'the last deploy'),
    advice: `Commit the fix before the next deploy, unless that is done. This finding ends with that deploy.${offerPullRequest(repair, seen, sourceChange)}`,
    sourceChange,
    follows: fields.map((field) => ({ code: 'live-drift', subject: nameRepaired(field, seen) })),
  };
}

/** A sentence to append, or nothing. */
export function offerPullRequest({ run }: Repair, { config, release }: AnyObservation, change?: SourceChange): string {
  const canPropose = change?.values && repositoryFor(config, { ...release, cluster: release.clusterName });
  return canPropose ? ` For a pull request, run: propose ${run.id}` : '';
}
