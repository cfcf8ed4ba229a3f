import type { Conclusion } from '../../../model/finding/finding.js';
import { dig, same } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import { sourceOfTruth } from '../../../sources/helm/deployer.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { driftRemedies } from '../../drift/drift-remedies.js';
import { type DriftEntry, toDriftEntry } from '../../drift/drift-report.js';
import { describeChange, describeNextUpgrade, describeWriter } from '../../drift/drift-words.js';
import type { Drift } from '../../drift/judge.js';
import { podCounts } from '../../health/status.js';
import { stemsFromAttempt } from '../failures/attempt.js';
import { driftBesidesRestored } from '../history/dropped-fields.js';
import { perAnyRelease } from '../observation/diagnosis.js';
import { hasRecords, type Observation } from '../observation/observation.js';
import { isLeftByUninstall } from './left-by-uninstall.js';
import { isInTakenObject } from './not-adoptable.js';
import { isFailedConflict } from './ownership-conflict.js';

export const liveDrift = perAnyRelease({
  codes: { 'live-drift': 'A live object differs from the deployed revision or the last sync, or is missing.' },
  diagnose: (seen) =>
    (hasRecords(seen) ? unexplainedDrift(seen) : seen.drift.filter(({ change }) => change !== 'out-of-sync')).map(
      (drift): Conclusion => {
        const entry = toDriftEntry(drift, seen);
        const subject = [entry.object, entry.path].filter(Boolean).join(' ');
        const remedies = driftRemedies(entry, seen.deployer, seen.release.newest.status);
        const impact = impactOnPods(entry, drift.object);
        return {
          code: 'live-drift',
          severity: entry.change === 'missing' || impact?.outage ? 'critical' : 'warning',
          ...(impact?.outage && { outage: true }),
          subject,
          state: stateOf(entry, drift),
          summary: [impact?.summary, `${subject} ${describeChange(entry)}.`].filter(Boolean).join(' '),
          cause: describeWriter(entry),
          evidence: [
            seen.baseline
              ? `Compared with revision ${seen.baseline.number}.`
              : 'Compared with what Argo CD last synced.',
            describeNextUpgrade(entry),
          ],
          remedies,
          advice: remedies.some(({ runbook }) => runbook === 'keep-live')
            ? "To keep the live value, the chart's values must follow too, or the next deploy loses it."
            : entry.controller && entry.path && entry.nextUpgrade === 'revert'
              ? `To keep the live value for good, put it in ${sourceOfTruth(seen.deployer)}.`
              : undefined,
        };
      },
    ),
});

/** Without what a finding about the release's records tells. */
function unexplainedDrift(seen: Observation): Drift[] {
  return (isLeftByUninstall(seen) ? [] : driftBesidesRestored(seen))
    .filter((drift) => !stemsFromAttempt(drift, seen))
    .filter((drift) => !drift.object.unserved && !isInTakenObject(drift, seen) && !isFailedConflict(drift, seen));
}

/** A masked value looks the same whatever it is, and a hash of it could be guessed. So the time of its write stands in. */
function stateOf({ live, at }: DriftEntry, drift: Drift): string {
  if (drift.live === undefined) return 'absent';
  return `${formatValue(live, Infinity)}${at && !same(live, drift.live) ? `, written at ${at}` : ''}`;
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
