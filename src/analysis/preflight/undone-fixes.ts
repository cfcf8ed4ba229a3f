import type { Conclusion } from '../../model/finding/finding.js';
import { getField } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { concludeOutstanding, offerPullRequest } from '../explain/diagnoses/fix-not-in-source.js';
import { withJournalledHistory, withoutIgnored } from '../explain/history/repairs.js';
import type { Observation } from '../explain/observation/observation.js';
import { fateOf } from '../repairs/fate.js';
import { recordedRepairs } from '../repairs/outstanding-repairs.js';
import { describeRepairedFields, describeRepairRun, nameRepair } from '../repairs/repair-words.js';
import { bodyIn, droppedAmong, type Repair, type RepairedField } from '../repairs/repair.js';
import { sourceChangeFor } from '../repairs/source-change.js';
import { fieldsUndone } from '../repairs/undone-repairs.js';
import type { Deploy } from './deploy.js';
import { fieldsDroppedFrom } from './dropped.js';

/** What the deploy does to the fixes in the record. One in the live objects alone is drift, which `findLostHotfixes` judges. */
export async function predictUndoneFixes(deploy: Deploy): Promise<Conclusion[]> {
  if (!deploy.seen) return [];
  const seen = await withJournalledHistory(deploy.seen, deploy);
  return withoutIgnored(recordedRepairs(seen), seen).flatMap((repair) => {
    if (deploy.rendered) return judgeRepair(repair, deploy, seen);
    const outstanding = concludeOutstanding(repair, seen);
    const unchecked = 'Kedge has checked the record, not your source. To check that, give its manifest with --against.';
    return [{ ...outstanding, advice: `${unchecked} ${outstanding.advice}` }];
  });
}

function judgeRepair(repair: Repair, deploy: Deploy, seen: Observation): Conclusion[] {
  const [objects, home] = [deploy.targets.map(({ recorded }) => recorded), seen.release.namespace];
  const bodyOf = ({ object }: RepairedField): JsonObject | undefined => bodyIn(objects, object, home);
  const undone = fieldsUndone(repair, objects, seen);
  const fields =
    undone.length > 0 ? undone : repair.fields.filter((field) => fateOf(field, bodyOf(field), seen) !== 'kept');
  if (fields.length === 0) return [];
  const common = {
    subject: `run ${repair.run.id}`,
    evidence: describeRepairedFields({ ...repair, fields }, seen, 'the new manifest', (field) =>
      getField(bodyOf(field), field.path),
    ),
  };
  const name = nameRepair({ ...repair, fields }, seen);
  if (undone.length === 0) {
    return [
      {
        ...common,
        code: 'fix-replaced',
        severity: 'info',
        summary: `The upgrade replaces ${name} with something new.`,
        cause: `${describeRepairRun(repair)} The new manifest has neither what that run wrote, nor just what was there before.`,
        advice: 'Make sure that the new manifest solves the problem too.',
      },
    ];
  }
  const sourceChange = sourceChangeFor(repair, seen);
  const dropped = deploy.targets.flatMap((target) => fieldsDroppedFrom(target, deploy));
  return [
    {
      ...common,
      code: 'fix-undone',
      severity: 'warning',
      summary: `The upgrade undoes ${name}.`,
      cause: `${describeRepairRun(repair)} The new manifest does not have that change.`,
      advice: `Commit the fix before you deploy. To deploy without it on purpose, add an ignore rule for these fields to Kedge's config.${offerPullRequest(repair, seen, sourceChange)}`,
      sourceChange,
      follows: [
        ...droppedAmong(fields, dropped, seen),
        ...(repair.run.runbook === 'migrate-api' ? [{ code: 'removed-api' }] : []),
      ],
    },
  ];
}
