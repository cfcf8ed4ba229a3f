import { formatTime, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { admits } from '../../../model/release/versions.js';
import { isRollbackOrUndo } from '../../../sources/helm/operation.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { lastVersionChange } from '../history/chart-history.js';
import { describeWhen } from '../history/steps.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';
import { UNEXPECTED_VERSION, unexpectedVersionCodes, versionsExpectedOf } from '../versions/expected-versions.js';
import { fixRelease, versionHolder } from '../versions/pin-remedies.js';

export const unexpectedRelease = perRelease<{ expected: string[]; holder?: JsonObject }>({
  codes: unexpectedVersionCodes,
  async observe(seen, observer) {
    const expected = seen.baseline ? await versionsExpectedOf(seen, observer) : [];
    return { expected, holder: unmetBy(seen, expected).length > 0 ? await versionHolder(seen, observer) : undefined };
  },
  diagnose(seen, { expected, holder }): Conclusion[] {
    const unmet = unmetBy(seen, expected);
    const [wanted] = unmet;
    if (wanted === undefined) return [];
    const { chart, number, deployedAt } = seen.baseline!;
    const attempted = seen.history.findLast(
      ({ revision }) => revision.number > number && admits(wanted, revision.chart.version),
    )?.revision;
    return [
      {
        code: UNEXPECTED_VERSION,
        severity: 'critical',
        subject: 'chart version',
        summary: `${seen.release.name} runs chart ${chart.name} ${chart.version}, not the expected ${listOf(unmet)}.`,
        cause: whyUnexpected(seen, attempted),
        evidence: [
          `Revision ${number}, of ${formatTime(deployedAt)}, has ${chart.version}.`,
          `Kedge's config expects ${listOf(unmet)}.`,
        ],
        ...(attempted
          ? { advice: `First resolve revision ${attempted.number}, which did not finish.` }
          : fixRelease(seen, holder, wanted)),
      },
    ];
  },
});

function unmetBy({ baseline }: Observation, expected: readonly string[]): string[] {
  return baseline ? expected.filter((constraint) => !admits(constraint, baseline.chart.version)) : [];
}

function whyUnexpected(seen: Observation, attempted: Revision | undefined): string {
  const { chart } = seen.baseline!;
  const change = lastVersionChange(seen);
  if (attempted)
    return `Revision ${attempted.number} tried to deploy ${attempted.chart.version}, but is ${attempted.status}.`;
  if (change)
    return `The chart went from ${change.before.revision.chart.version} to ${chart.version} ${describeWhen(change)}, by ${isRollbackOrUndo(change.after.revision) ? 'a rollback' : 'an upgrade'}. The record does not say why.`;
  return 'No earlier revision that was read had another version. Either the expected version has not been deployed yet, or the expectation is out of date.';
}
