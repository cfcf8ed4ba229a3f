import type { Conclusion } from '../../model/finding/finding.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { covers, getField } from '../../model/manifest/fields.js';
import { type JsonObject, same } from '../../model/manifest/json.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { formatValue } from '../../model/manifest/show.js';
import { markAt } from '../../model/release/marks.js';
import { compareObject, isHarmless } from '../../model/schema/compare.js';
import { toDriftEntry } from '../drift/drift-report.js';
import { describeWriter } from '../drift/drift-words.js';
import { ignoreReason } from '../drift/ignore-rules.js';
import type { Drift } from '../drift/judge.js';
import { stemsFromAttempt } from '../explain/failures/attempt.js';
import type { Observation } from '../explain/observation/observation.js';
import { fieldsOfDrift } from '../repairs/outstanding-repairs.js';
import { sourceChangeFor } from '../repairs/source-change.js';
import { conflictingFields } from './conflicts.js';
import type { Deploy, DeployedObject } from './deploy.js';
import type { DryRun } from './dry-run.js';

/** Changes to a live object that the deploy takes back without a word. What only force loses is `findForceDamage`'s. */
export function findLostHotfixes(dryRun: DryRun, deploy: Deploy): Conclusion[] {
  const { seen } = deploy;
  const { target, rejection, awaits } = dryRun;
  if (!seen || rejection || awaits) return [];
  const { live, sent, shape, earlier } = target;
  const drifts = [...seen.drift, ...seen.ignored.filter((drift) => isAutoscaled(drift, seen))].filter(
    (drift) => drift.object === earlier && !stemsFromAttempt(drift, seen),
  );
  if (!live || drifts.length === 0) return drifts.map((drift) => describeReturn(drift, target, seen));

  const { result } = dryRun.unforced ?? dryRun;
  const after = result ?? withStoredData(sent);
  const changes = compareObject(after, live, shape).filter((difference) => !isHarmless(difference));
  const blocked = conflictingFields(dryRun, deploy);
  const overlaps = (left: Path, right: Path): boolean =>
    covers(left, right, live, after) || covers(right, left, live, after);
  return drifts
    .filter(({ path, change, nextUpgrade, reordered }) => {
      if (markAt(path!, deploy.release) || blocked.some((field) => overlaps(field.path, path!))) return false;
      if (reordered || !changes.some((change) => overlaps(change.path, path!))) return false;
      const isRewritten = !same(getField(withStoredData(earlier!.recorded.body), path!), getField(after, path!));
      return result !== undefined || isRewritten || nextUpgrade === 'revert' || (deploy.force && change !== 'added');
    })
    .map((drift) => describeLoss(drift, after, target, seen));
}

/** An autoscaler's count is no drift, but a chart that sets replicas resets it. */
function isAutoscaled({ object, path, by, change }: Drift, { config, release, now }: Observation): boolean {
  if (!path || change !== 'changed' || formatPath(path) !== 'spec.replicas') return false;
  return !ignoreReason(config.ignore, { release, object: object.ref, path, manager: by, bodies: [] }, now);
}

function describeLoss(
  drift: Drift,
  after: JsonObject,
  { name, ref, live }: DeployedObject,
  seen: Observation,
): Conclusion {
  const path = drift.path!;
  const entry = toDriftEntry(drift, seen);
  const [now, then] = seen.masker
    .pair(ref.kind, path, drift.live, getField(after, path), live)
    .map((value) => formatValue(value));
  return {
    code: 'live-drift',
    severity: drift.ignored ? 'info' : 'warning',
    subject: `${name} ${entry.path}`,
    summary: `The upgrade undoes a live change: ${name} ${entry.path} goes from ${now} to ${then}.`,
    cause: drift.ignored ? `The live count is ${drift.ignored}.` : describeWriter(entry),
    evidence: [`Revision ${seen.baseline!.number} has ${formatValue(entry.recorded ?? undefined)}.`],
    advice: drift.ignored
      ? 'Take replicas out of the chart, so that the autoscaler alone sets them.'
      : 'To keep it, put it in the chart or its values before you deploy. Writing it into the record does not keep it.',
    sourceChange: drift.ignored ? undefined : sourceChangeFor({ fields: fieldsOfDrift([drift]) }, seen),
  };
}

function describeReturn(drift: Drift, { name }: DeployedObject, seen: Observation): Conclusion {
  return {
    code: 'live-drift',
    severity: 'warning',
    subject: name,
    summary: `The upgrade creates ${name} again, which is missing from the cluster.`,
    cause: describeWriter(toDriftEntry(drift, seen)),
    evidence: [`Revision ${seen.baseline!.number} has it.`],
    advice: 'If it was deleted on purpose, take it out of the chart before you deploy.',
  };
}
