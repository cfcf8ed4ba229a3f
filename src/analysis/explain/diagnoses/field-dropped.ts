import { capitalise, formatTime } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank, same, type Value } from '../../../model/manifest/json.js';
import { identityOf } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import { type Deployer, describeDeployer, ownsRecord } from '../../../sources/helm/deployer.js';
import { nameObject } from '../../drift/drift-report.js';
import { sourceChangeFor } from '../../repairs/source-change.js';
import { type DroppedField, findDroppedFields } from '../history/dropped-fields.js';
import { describeAttempts, describeInput, describeWhen } from '../history/steps.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';

export const fieldDropped = perRelease({
  codes: {
    'field-dropped':
      'A revision removed a field that matters: its loss does harm, someone put it back by hand, or --against still has it.',
  },
  diagnose: (seen) => findDroppedFields(seen).map((dropped) => conclude(dropped, seen)),
});

function conclude(dropped: DroppedField, seen: Observation): Conclusion {
  const { path, value, step, harm, live } = dropped;
  const [object, field] = [nameObject(dropped.object.ref, seen), formatPath(path)];
  const { before, after } = step;
  const input = describeInput(before, after, dropped.object.recorded.ref, path);
  const inputs = { object, field, from: before.revision.number };
  return {
    code: 'field-dropped',
    severity: harm && isBlank(live) ? harm.severity : 'warning',
    subject: `${object} ${field}`,
    summary: `${object} lost ${field} ${describeWhen(step)}${describeImpact(dropped)}.`,
    cause: `${capitalise(input)}.`,
    evidence: describeEvidence(dropped, seen),
    remedies: ownsRecord(seen.deployer) ? [] : [{ runbook: 'restore-field', inputs, label: 'Restore the field' }],
    advice: adviseFor(seen.deployer, inputs.from),
    sourceChange: sourceChangeFor({ fields: [{ object: dropped.object.recorded.ref, path, after: value }] }, seen),
  };
}

function describeImpact({ harm, live, isLive, handEdits }: DroppedField): string {
  if (isLive && handEdits.length > 0)
    return ". A manual edit put it back in the cluster, but Helm's record still lacks it";
  if (!harm) return ', and the rendered manifest still has it';
  return isBlank(live) ? `: ${harm.impact}` : `; without it, ${harm.impact}`;
}

function describeEvidence(dropped: DroppedField, seen: Observation): string[] {
  const { object, path, value, earlier, step, harm, isLive, handEdits, wanted } = dropped;
  const show = (shown: Value): string => formatValue(seen.masker.value(object.ref.kind, path, shown, earlier));
  const [from, to, current] = [step.before.revision, step.after.revision, seen.baseline!];
  const identity = identityOf(object.recorded.ref, seen.release.namespace);
  const attempts = step.attempts.filter(({ objects }) =>
    objects.some(
      ({ ref, body }) => identityOf(ref, seen.release.namespace) === identity && isBlank(getField(body, path)),
    ),
  );
  const [edit] = handEdits;
  return [
    `Revision ${from.number} has ${show(value)}. Revision ${to.number}, of ${formatTime(to.deployedAt)}, does not` +
      (current.number > to.number ? `, nor does the current one, ${current.number}.` : '.'),
    attempts.length > 0 && `It was already gone in ${describeAttempts(attempts)}.`,
    !step.certain && `Not all revisions between ${from.number} and ${to.number} can still be read.`,
    describeLive(dropped, show),
    isLive && edit && 'A diff against the record, such as helm diff, does not show the manual edit.',
    isLive && edit && harm && `Without the field, ${harm.impact}.`,
    wanted !== undefined && `The rendered manifest has ${same(wanted, value) ? 'that value' : show(wanted)}.`,
    object.recorded.template && `The object comes from ${object.recorded.template}.`,
  ].filter((line) => typeof line === 'string');
}

function describeLive(
  { object, live, isLive, handEdits: [edit] }: DroppedField,
  show: (value: Value) => string,
): string {
  const writer = edit?.by ? `, written by ${edit.by}` : '';
  if (!object.live) return `The live object ${object.problem ? 'could not be read' : 'is missing'}.`;
  if (isBlank(live)) return 'The live object does not have it either.';
  return `The live object has ${isLive ? 'that value' : show(live)}${writer}.`;
}

function adviseFor(deployer: Deployer, from: number): string {
  if (ownsRecord(deployer)) {
    const where = deployer.kind === 'flux' ? "the HelmRelease's values or chart, in Git" : "that resource's spec";
    return `The release is deployed by ${describeDeployer(deployer)}, which would undo a repair of the record. Put back what revision ${from} had in ${where}.`;
  }
  const inputs =
    deployer.kind === 'terraform'
      ? 'the values or chart of its helm_release in Terraform'
      : "the pipeline's values or chart";
  return `Make sure that ${inputs} render the field too, or the next deploy drops it again.`;
}
