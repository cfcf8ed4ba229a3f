import { listOf } from '../../base/words.js';
import { type ContestedField, findContested, ownersBesidesHelm } from '../../model/field-ownership/contested-fields.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { getField } from '../../model/manifest/fields.js';
import { otherOwner } from '../../model/release/marks.js';
import { describeConflict } from '../explain/failures/describe-conflict.js';
import type { Deploy } from './deploy.js';
import type { DryRun } from './dry-run.js';

/** The fields on which the apply fails. The server's word counts; without it, managedFields tell. */
export function conflictingFields({ target, conflicts, untested }: DryRun, deploy: Deploy): ContestedField[] {
  const { live, sent, shape } = target;
  if (!live || !deploy.serverSide || deploy.force || deploy.forcesConflicts || !(conflicts ?? untested)) return [];
  const others = ownersBesidesHelm(live, deploy.deployedAt, deploy.convertsOwnership);
  return findContested(sent, live, shape, others).filter((field) => field.conflicts);
}

export function findConflicts(dryRun: DryRun, deploy: Deploy): Conclusion[] {
  const { name, live, earlier } = dryRun.target;
  const { conflicts } = dryRun;
  const fields = conflictingFields(dryRun, deploy);
  if (!live || (fields.length === 0 && (!conflicts || deploy.convertsOwnership))) return [];
  const conclusion = describeConflict({
    name,
    live,
    fields,
    beyondRecord: fields.filter(({ path }) => getField(earlier?.recorded.body, path) === undefined),
    masker: deploy.masker,
    source: deploy.source,
    repairable: deploy.repairable && !otherOwner(live, deploy.release),
  });
  if (fields.length > 0) {
    const proof = conflicts ? 'A dry run fails on this conflict.' : 'No dry run could confirm this.';
    return [{ ...conclusion, evidence: [...conclusion.evidence, proof] }];
  }
  // Owners of Helm's own marks, or owners under another version of the API.
  return [
    {
      ...conclusion,
      summary: `The deploy fails on ${name}: another field manager owns ${listOf(conflicts!, 2)}.`,
      evidence: ['A dry run fails on this conflict.'],
      advice: 'See the owner with kubectl get --show-managed-fields. --force-conflicts discards its values.',
    },
  ];
}
