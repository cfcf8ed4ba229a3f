import { formatTime } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { hasFailed } from '../../../sources/helm/recorded-error.js';
import { nameObject } from '../../drift/drift-report.js';
import { describeRepairedFields, describeRepairRun, nameRepair } from '../../repairs/repair-words.js';
import { droppedAmong } from '../../repairs/repair.js';
import { sourceChangeFor } from '../../repairs/source-change.js';
import { type UndoneRepair, undoneRepairs } from '../../repairs/undone-repairs.js';
import { RECENT_MS } from '../harm/upgrade.js';
import { findDroppedFields } from '../history/dropped-fields.js';
import { observePastWrites, withJournalledHistory, withoutIgnored } from '../history/repairs.js';
import { perAnyRelease } from '../observation/diagnosis.js';
import { type AnyObservation, hasRecords } from '../observation/observation.js';
import { isGone, offerPullRequest } from './fix-not-in-source.js';

const BUTTONS = 3;

export const fixUndone = perAnyRelease({
  codes: {
    'fix-undone':
      'A deploy has taken back what a run fixed. It is a warning until the next deploy, and information for 14 days.',
  },
  async observe(seen, observer) {
    const { reconciler, history, newest } = seen.release;
    const wasRedeployed = history.length > 1 && seen.now.getTime() - newest.modifiedAt < RECENT_MS;
    if (!reconciler && !wasRedeployed) return { seen, writes: [] };
    const [whole, writes] = await Promise.all([
      withJournalledHistory(seen, observer),
      observePastWrites(seen, observer),
    ]);
    return { seen: whole, writes };
  },
  diagnose(_observed, { seen, writes }) {
    if (isGone(seen)) return [];
    return withoutIgnored(undoneRepairs(seen, writes), seen)
      .filter(({ by }) => seen.now.getTime() - by.at < RECENT_MS)
      .map((repair) => conclude(repair, seen));
  },
});

function conclude(repair: UndoneRepair, seen: AnyObservation): Conclusion {
  const { run, fields, by, returnsTo } = repair;
  const { release } = seen;
  const isLatest =
    by.revision === undefined
      ? release.newest.modifiedAt <= by.at + 60_000
      : seen.history.every(({ revision }) => revision.number <= by.revision! || revision.runId || hasFailed(revision));
  const who = by.revision === undefined ? release.reconciler!.tool : `Revision ${by.revision}`;
  const sourceChange = sourceChangeFor(repair, seen);
  const dropped = hasRecords(seen) ? findDroppedFields(seen) : [];
  return {
    code: 'fix-undone',
    // Deploying again what was rolled back is also how a passing fault is got over. If it fails again, that is a finding.
    severity: isLatest && !returnsTo ? 'warning' : 'info',
    subject: `run ${run.id}`,
    summary: `${who} undid ${nameRepair(repair, seen)}.`,
    cause: `The source did not have the fix when ${by.revision === undefined ? `${who} last applied the release` : 'that revision was deployed'}, at ${formatTime(by.at)}.`,
    evidence: [describeRepairRun(repair), ...describeRepairedFields(repair, seen, 'the release now')],
    remedies: remediesFor(repair, seen),
    advice: `If the fix is still needed, commit it and deploy again.${offerPullRequest(repair, seen, sourceChange)}`,
    sourceChange,
    follows: droppedAmong(fields, dropped, seen),
  };
}

function remediesFor({ revision, fields, returnsTo }: UndoneRepair, seen: AnyObservation): Remedy[] {
  const isRestorable =
    fields.length <= BUTTONS && fields.every(({ path, after }) => path.length > 0 && after !== undefined);
  if (!revision || returnsTo || !isRestorable || ownsRecord(seen.deployer) || seen.release.newest.status !== 'deployed')
    return [];
  return fields.map(({ object, path }) => ({
    runbook: 'restore-field',
    inputs: { object: nameObject(object, seen), field: formatPath(path), from: revision },
    label: fields.length > 1 ? `Restore ${formatPath(path.slice(-2))}` : 'Restore the field',
  }));
}
