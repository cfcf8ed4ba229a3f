import type { Conclusion } from '../../../model/finding/finding.js';
import { driftRemedies } from '../../drift/drift-remedies.js';
import { toDriftEntry } from '../../drift/drift-report.js';
import { describeChange, describeNextUpgrade, describeWriter } from '../../drift/drift-words.js';
import { stemsFromAttempt } from '../failures/attempt.js';
import { driftBesidesRestored } from '../history/dropped-fields.js';
import { perRelease } from '../observation/diagnosis.js';
import { isLeftByUninstall } from './left-by-uninstall.js';
import { isInTakenObject } from './not-adoptable.js';
import { isFailedConflict } from './ownership-conflict.js';

export const liveDrift = perRelease({
  codes: { 'live-drift': 'A live object differs from the deployed revision, or is missing.' },
  diagnose: (seen) =>
    (isLeftByUninstall(seen) ? [] : driftBesidesRestored(seen))
      .filter((drift) => !stemsFromAttempt(drift, seen))
      .filter((drift) => !drift.object.unserved && !isInTakenObject(drift, seen) && !isFailedConflict(drift, seen))
      .map((drift): Conclusion => {
        const entry = toDriftEntry(drift, seen);
        const subject = [entry.object, entry.path].filter(Boolean).join(' ');
        const remedies = driftRemedies(entry, seen.deployer, seen.release.newest.status);
        return {
          code: 'live-drift',
          severity: entry.change === 'missing' ? 'critical' : 'warning',
          subject,
          summary: `${subject} ${describeChange(entry)}.`,
          cause: describeWriter(entry),
          evidence: [`Compared with revision ${seen.baseline?.number}.`, describeNextUpgrade(entry)],
          remedies,
          advice: remedies.some(({ runbook }) => runbook === 'keep-live')
            ? "To keep the live value, the chart's values must follow too, or the next deploy loses it."
            : undefined,
        };
      }),
});
