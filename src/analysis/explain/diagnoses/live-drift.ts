import { remember } from '../../../base/collections.js';
import { sha256 } from '../../../base/hash.js';
import { truncate } from '../../../base/words.js';
import { findContested, ownersBesidesHelm } from '../../../model/field-ownership/contested-fields.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { covers } from '../../../model/manifest/fields.js';
import { dig, same } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import type { Masker } from '../../../model/masking/masker.js';
import { type Deployer, sourceOfTruth } from '../../../sources/helm/deployer.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { type DriftEntry, nameDrift, toDriftEntry } from '../../drift/drift-report.js';
import { describeWriter } from '../../drift/drift-words.js';
import { toDriftedField, wholeReleaseOf } from '../../drift/drifted-field.js';
import type { Drift } from '../../drift/judge.js';
import { podCounts } from '../../health/status.js';
import { stemsFromAttempt } from '../failures/attempt.js';
import { driftBesidesRestored } from '../history/dropped-fields.js';
import { type KeepingDrift, traceDrift } from '../history/keeping-drift.js';
import { type DriftFacts, perAnyRelease } from '../observation/diagnosis.js';
import { mergeDrift } from '../observation/merge-drift.js';
import { type AnyObservation, hasRecords, type Observation } from '../observation/observation.js';
import { isLeftByUninstall } from './left-by-uninstall.js';
import { isInTakenObject } from './not-adoptable.js';
import { isFailedConflict } from './ownership-conflict.js';

const STATE_SHOWN = 160;

export const liveDrift = perAnyRelease({
  codes: { 'live-drift': 'A live object differs from the deployed revision or the last sync, or is missing.' },
  observe: (seen, { scope }) => traceDrift(driftToReport(seen), seen, scope),
  diagnose(seen, keeping?: KeepingDrift) {
    const drifts = driftToReport(seen);
    if (drifts.length === 0) return [];
    const whole = wholeReleaseOf(seen);
    const compared = `Compared with ${seen.baseline ? `revision ${seen.baseline.number}` : 'what Argo CD last synced'}.`;
    const conflicts = new Map<LiveObject, boolean>();
    return drifts.map((drift): Conclusion & { drift: DriftFacts } => {
      const entry = toDriftEntry(drift, seen);
      const subject = nameDrift(entry);
      const { remedies, ...field } = toDriftedField(entry, drift, seen);
      const impact = impactOnPods(entry, drift.object);
      const advice = adviseOnKeeping(entry, seen.deployer);
      const isWholeConflict = remember(conflicts, drift.object, () => coversContested(drifts, drift.object, seen));
      const keepingAll = keeping?.each.has(drift) ? { change: keeping.all, edits: keeping.each.size } : undefined;
      return {
        code: 'live-drift',
        severity: entry.change === 'missing' || impact?.outage ? 'critical' : 'warning',
        ...(impact?.outage && { outage: true }),
        subject,
        state: stateOf(entry, drift, seen.masker),
        summary: [impact?.summary, `${subject} ${field.difference}.`].filter(Boolean).join(' '),
        cause: describeWriter(entry),
        evidence: [compared, field.outlook.one],
        remedies,
        advice,
        sourceChange: keeping?.each.get(drift),
        drift: { field, keepingAll, whole, compared, advice, isWholeConflict },
      };
    });
  },
  merge: mergeDrift,
});

function adviseOnKeeping(entry: DriftEntry, deployer: Deployer): string | undefined {
  return entry.controller && entry.path && entry.nextUpgrade === 'revert'
    ? `To keep a live value for good, put it in ${sourceOfTruth(deployer)}.`
    : undefined;
}

/** Whether every chart field of the object that someone else owns is one of these drifts. */
function coversContested(drifts: readonly Drift[], object: LiveObject, { release, baseline }: AnyObservation): boolean {
  const { live, recorded, shape } = object;
  if (!live || baseline?.applyMethod !== 'ssa' || release.newest.status !== 'deployed') return false;
  return findContested(recorded.body, live, shape, ownersBesidesHelm(live, release.newest.modifiedAt))
    .filter(({ conflicts, isRoutine }) => conflicts || !isRoutine)
    .every(({ path }) =>
      drifts.some((drift) => drift.object === object && drift.path && covers(drift.path, path, live)),
    );
}

function driftToReport(seen: AnyObservation): Drift[] {
  return hasRecords(seen) ? unexplainedDrift(seen) : seen.drift.filter(({ change }) => change !== 'out-of-sync');
}

/** Without what a finding about the release's records tells. */
function unexplainedDrift(seen: Observation): Drift[] {
  return (isLeftByUninstall(seen) ? [] : driftBesidesRestored(seen))
    .filter((drift) => !stemsFromAttempt(drift, seen))
    .filter((drift) => !drift.object.unserved && !isInTakenObject(drift, seen) && !isFailedConflict(drift, seen));
}

/** A masked value looks the same whatever it is, and a hash of it could be guessed. So the time of its write stands in. */
function stateOf({ live, at }: DriftEntry, drift: Drift, masker: Masker): string {
  if (drift.live === undefined) return 'absent';
  const text = masker.sentence(formatValue(live, Infinity));
  const short = text.length > STATE_SHOWN ? `${truncate(text, STATE_SHOWN)} (${sha256(text).slice(0, 16)})` : text;
  return `${short}${at && !same(live, drift.live) ? `, written at ${at}` : ''}`;
}

/** These edits keep the release's pods from running, and the workload's status shows nothing amiss. */
function impactOnPods(
  { object, path, controller }: DriftEntry,
  { ref, live }: LiveObject,
): Pick<Conclusion, 'summary' | 'outage'> | undefined {
  if (!live || !['Deployment', 'StatefulSet'].some((kind) => isKind(ref, kind, 'apps'))) return undefined;
  const { wanted, all, updated } = podCounts(live);
  if (path === 'spec.replicas' && wanted === 0)
    return { outage: true, summary: `Outage: ${object} was scaled to 0 outside ${controller?.tool ?? 'Helm'}.` };
  if (path === 'spec.paused' && dig(live, 'spec', 'paused') === true && updated < all)
    return { summary: `The last change to ${object} is not rolled out: it is paused, and old pods still run.` };
  return undefined;
}
