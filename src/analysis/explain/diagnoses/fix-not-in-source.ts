import { describeDuration } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { SourceChange } from '../../../model/finding/source-change.js';
import { repositoryFor } from '../../../platform/config/repositories.js';
import { outstandingRepairs } from '../../repairs/outstanding-repairs.js';
import { describeRepairedFields, describeRepairRun } from '../../repairs/repair-words.js';
import { listRepaired, nameRepaired, type Repair } from '../../repairs/repair.js';
import { sourceChangeFor } from '../../repairs/source-change.js';
import { withJournalledHistory, withoutIgnored } from '../history/repairs.js';
import { perAnyRelease } from '../observation/diagnosis.js';
import { type AnyObservation, hasRecords } from '../observation/observation.js';
import { isLeftByUninstall } from './left-by-uninstall.js';

export const fixNotInSource = perAnyRelease<AnyObservation>({
  codes: {
    'fix-not-in-source':
      'A run has fixed something that no deploy has rendered yet, so the next one may undo it. Information.',
  },
  observe: withJournalledHistory,
  diagnose(observed, seen = observed) {
    if (isGone(seen)) return [];
    return withoutIgnored(outstandingRepairs(seen), seen).map((repair) => concludeOutstanding(repair, seen));
  },
});

/** A release that was uninstalled has no fix to keep. */
export function isGone(seen: AnyObservation): boolean {
  return seen.release.newest.status.startsWith('uninstall') || (hasRecords(seen) && isLeftByUninstall(seen));
}

export function concludeOutstanding(repair: Repair, seen: AnyObservation): Conclusion {
  const { run, fields } = repair;
  const sourceChange = sourceChangeFor(repair, seen);
  return {
    code: 'fix-not-in-source',
    severity: 'info',
    subject: `run ${run.id}`,
    state: fields.map((field) => nameRepaired(field, seen)).join('\n'),
    summary: summarise(repair, seen),
    cause: `${describeRepairRun(repair)} No deploy since then has rendered that change.`,
    evidence: describeRepairedFields(repair, seen, 'the last deploy'),
    advice: `Commit the fix before the next deploy, unless that is done. This finding ends once a deploy has it.${offerPullRequest(repair, seen, sourceChange)}`,
    sourceChange,
    follows: fields.map((field) => ({ code: 'live-drift', subject: nameRepaired(field, seen) })),
  };
}

/** What a deploy does to a fix of the live objects alone is for its drift's finding to say. */
function summarise({ run, fields, returnsTo, revision }: Repair, seen: AnyObservation): string {
  const which = `from ${describeDuration(seen.now.getTime() - run.at)} ago (run ${run.id})`;
  if (returnsTo) return `The next deploy may undo a rollback ${which}.`;
  return `${revision ? 'The next deploy may undo' : 'No deploy has rendered'} a fix ${which}: ${listRepaired(fields, seen)}.`;
}

/** A sentence to append, or nothing. */
export function offerPullRequest({ run }: Repair, { config, release }: AnyObservation, change?: SourceChange): string {
  const canPropose = change?.values && repositoryFor(config, { ...release, cluster: release.clusterName });
  return canPropose ? ` For a pull request, run: propose ${run.id}` : '';
}
