import { listOf } from '../../../base/words.js';
import { errorsOfType } from '../../../sources/helm/helm-error.js';
import { observeFailure } from '../failures/attempt.js';
import {
  causesOf,
  DO_NOT_DELETE,
  explainForce,
  isForceError,
  spell,
  turnForceOff,
} from '../failures/failure-causes.js';
import { quoteDescription, recoveryOptions } from '../failures/recovery.js';
import { perRelease } from '../observation/diagnosis.js';

export const forceReplace = perRelease({
  codes: { 'force-replace': 'An upgrade failed because it was forced, not because of what the chart changes.' },
  observe: observeFailure,
  diagnose(seen, failure) {
    const errors = failure ? causesOf(failure).filter(isForceError) : [];
    if (!failure || errors.length === 0) return [];
    const objects = errorsOfType(errors, 'replace-failed').map(({ object }) => spell(object));
    const { remedies, caveats } = recoveryOptions(failure);
    const where = objects.length > 0 ? ` on ${listOf(objects)}` : '';
    return [
      {
        code: 'force-replace',
        severity: 'warning',
        subject: 'force',
        summary: `Deploys are blocked while force is on: revision ${failure.revision.number} failed${where}.`,
        cause: explainForce(errors),
        evidence: [quoteDescription(failure, seen)],
        remedies,
        advice: [turnForceOff(failure.deployer), ...(objects.length > 0 ? [DO_NOT_DELETE] : []), ...caveats].join(' '),
      },
    ];
  },
});
