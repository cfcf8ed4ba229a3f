import { limits } from '../../../../base/limits.js';
import { answeredAs } from '../../../../sources/helm/state-errors.js';
import { perRelease } from '../../observation/diagnosis.js';
import { describeLargestParts, describeSize, RECORD_TOO_LARGE, storedSize } from '../../states/record-size.js';

const NEARLY_FULL = 0.9;
/** Below this share, the stored record says nothing about what filled the new one. */
const TELLING = 0.1;

export const recordTooLarge = perRelease({
  codes: {
    'record-too-large': "Helm's record would pass the 1 MiB that a Secret holds. At 90% of that, it is information.",
  },
  // The error names no namespace, so it is this release's only where there is no other.
  observe: (_seen, { scope }) => Promise.resolve(scope.recordedReleases > 1),
  diagnose({ history, pastedError }, hasNamesakes) {
    const revision = history.at(-1)?.revision;
    if (!revision) return [];
    const answers = hasNamesakes ? [] : answeredAs(pastedError, 'record-too-large');
    const share = storedSize(revision) / limits.secretBytes;
    if (answers.length === 0 && share < NEARLY_FULL) return [];
    return [
      {
        ...RECORD_TOO_LARGE,
        ...(answers.length === 0 && { summary: "Helm's record is close to the 1 MiB at which deploys fail." }),
        code: 'record-too-large',
        severity: answers.length > 0 ? 'warning' : 'info',
        subject: 'record',
        evidence: [
          describeSize(revision),
          share < TELLING
            ? 'So this deploy added nearly all of the size. Look for a large file in the chart folder or the values.'
            : describeLargestParts(revision),
        ],
        answers,
      },
    ];
  },
});
