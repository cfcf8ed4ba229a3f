import { formatTime } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { getField } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { admits, isDowngrade, isExact } from '../../../model/release/versions.js';
import { isIntended } from '../../../platform/config/expectations.js';
import { isRollbackOrUndo } from '../../../sources/helm/operation.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import { versionFieldOf } from '../../../sources/pinning/version-field.js';
import { lastVersionChange, revisionsAtThisVersion, type VersionChange } from '../history/chart-history.js';
import { describeWhen } from '../history/steps.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';
import { versionsExpectedOf } from '../versions/expected-versions.js';
import { type Fix, fixRelease, versionHolder } from '../versions/pin-remedies.js';

export const versionDowngraded = perRelease<{ expected: string[]; holder?: JsonObject }>({
  codes: {
    'version-downgraded':
      'An upgrade lowered the chart version. A rollback, or a move that `expect:` asks for, is not one.',
  },
  async observe(seen, observer) {
    const change = findDowngrade(seen);
    if (!change) return { expected: [] };
    const expected = await versionsExpectedOf(seen, observer);
    return { expected, holder: isExpected(change, expected) ? undefined : await versionHolder(seen, observer) };
  },
  diagnose(seen, { expected, holder }): Conclusion[] {
    const change = findDowngrade(seen);
    if (!change) return [];
    const [before, after] = [change.before.revision, change.after.revision];
    const [from, to] = [before.chart.version, after.chart.version];
    if (isExpected(change, expected) || (holder && asksFor(holder, to, seen))) return [];
    // The config holds the release to a third version, which `version-unexpected` offers.
    const isOverruled = !fits(expected, from);
    const redeploys = revisionsAtThisVersion(seen).filter(
      ({ revision }) => revision !== after && !revision.description.startsWith('Kedge '),
    );
    const fix = isOverruled ? { advice: 'Go to the version that the config expects.' } : wayBack(seen, holder, from);
    const accept = isOverruled ? undefined : `If ${to} is intended, add it under expect in Kedge's config.`;
    return [
      {
        code: 'version-downgraded',
        // Those who have deployed it again since then probably know.
        severity: redeploys.length > 0 ? 'info' : 'warning',
        subject: 'chart version',
        summary: `Chart ${after.chart.name} went down from ${from} to ${to} ${describeWhen(change)}, so older code may be running on newer data.`,
        cause: 'A deploy asked for the lower version, and Helm treats that like any upgrade. It was not a rollback.',
        evidence: [
          `Revision ${before.number}, of ${formatTime(before.deployedAt)}, has ${from}.`,
          `Revision ${after.number}, of ${formatTime(after.deployedAt)}, has ${to} and says "${seen.masker.text(after.description)}".`,
          ...(redeploys.length > 0 ? [`Revision ${redeploys.at(-1)!.revision.number} deployed ${to} again.`] : []),
        ],
        remedies: fix.remedies,
        advice: [
          accept,
          fix.advice &&
            (fix.remedies || !accept ? fix.advice : `Otherwise return to the higher version. ${fix.advice}`),
        ]
          .filter(Boolean)
          .join(' '),
      },
    ];
  },
});

/** The pending revision may be the way back itself, and Helm takes no other meanwhile. */
function wayBack(seen: Observation, holder: JsonObject | undefined, version: string): Fix {
  const { number, status } = seen.release.newest;
  if (!isPending(status) || holder) return fixRelease(seen, holder, version);
  return { advice: `First resolve revision ${number}: Helm refuses to deploy while it is ${status}.` };
}

function findDowngrade(seen: Observation): VersionChange | undefined {
  const change = lastVersionChange(seen);
  if (!change || isRollbackOrUndo(change.after.revision)) return undefined;
  const [from, to] = [change.before.revision.chart, change.after.revision.chart];
  return from.name === to.name && isDowngrade(from.version, to.version) ? change : undefined;
}

/** A range that admits both versions does not ask for the lower one. */
function isExpected({ before, after }: VersionChange, expected: readonly string[]): boolean {
  return fits(expected, after.revision.chart.version) && !fits(expected, before.revision.chart.version);
}

function fits(expected: readonly string[], version: string): boolean {
  return expected.every((constraint) => admits(constraint, version));
}

/** Whether the config expects just this version of the resource that drives the release. */
function asksFor(holder: JsonObject, version: string, { config, release }: Observation): boolean {
  const field = versionFieldOf(holder) ?? ['spec', 'ref', 'tag'];
  const asked = getField(holder, field);
  return (
    isIntended(config, release.clusterName, holder, field) && isExact(String(asked)) && admits(String(asked), version)
  );
}
