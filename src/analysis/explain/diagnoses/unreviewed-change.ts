import { count, firstLines } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { Path } from '../../../model/manifest/field-path.js';
import { diffObjects, type ObjectChange } from '../../../model/manifest/object-diff.js';
import { describeDeployer, ownsRecord } from '../../../sources/helm/deployer.js';
import { describeFieldChange, toFieldEntry } from '../../diff/entries.js';
import { nameObject } from '../../drift/drift-report.js';
import { ignoreReason } from '../../drift/ignore-rules.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';

const LISTED = 12;

interface Difference {
  text: string;
  hurts: boolean;
}

export const unreviewedChange = perRelease({
  codes: { 'unreviewed-change': 'The deployed revision differs from the reviewed manifest that --against names.' },
  async observe({ candidate, baseline, release }) {
    if (!candidate || !baseline) return [];
    return diffObjects(candidate, await baseline.objects(), release.namespace);
  },
  diagnose(seen, changes): Conclusion[] {
    const differences = changes.flatMap((change) => describeDifferences(change, seen));
    if (differences.length === 0) return [];
    const lines = differences.toSorted((a, b) => Number(b.hurts) - Number(a.hurts)).map(({ text }) => text);
    const through = ownsRecord(seen.deployer) ? ` through ${describeDeployer(seen.deployer)}` : '';
    return [
      {
        code: 'unreviewed-change',
        severity: 'warning',
        subject: 'manifest',
        summary: `Revision ${seen.baseline!.number} has ${count(lines.length, 'change')} that the reviewed manifest does not show.`,
        cause:
          'The review and the deploy each render the chart, and the two renders differ. The record does not show which inputs the review used.',
        evidence: firstLines(lines, LISTED),
        advice:
          `Read them in full with diff --against, then accept them or deploy the reviewed inputs${through}. ` +
          'If the file is the manifest of the next deploy, that deploy will undo these changes.',
      },
    ];
  },
});

/** From the reviewed manifest, `before`, to the record, `after`. */
function describeDifferences({ before, after, fields }: ObjectChange, seen: Observation): Difference[] {
  const { ref, body } = (after ?? before)!;
  const object = nameObject(ref, seen);
  const counts = (path: Path | null): boolean => {
    const subject = { release: seen.release, object: ref, path, manager: null, bodies: [before?.body, after?.body] };
    return ignoreReason(seen.config.ignore, subject, seen.now) === undefined;
  };
  if (!before || !after) {
    const text = `${object} ${after ? 'is in the record, but was not reviewed' : 'was reviewed, but is not in the record'}.`;
    return counts(null) ? [{ text, hurts: true }] : [];
  }
  return fields
    .filter(({ path }) => counts(path))
    .map((field) => {
      const entry = toFieldEntry(field, seen.masker, field.after === undefined ? before.body : body, ref);
      return { text: `${object} ${entry.path} ${describeFieldChange(entry)}.`, hurts: entry.impact !== undefined };
    });
}
