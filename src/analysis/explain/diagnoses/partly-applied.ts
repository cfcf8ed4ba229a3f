import { count } from '../../../base/words.js';
import { describeStates, stemsFromAttempt } from '../failures/attempt.js';
import { causesOf } from '../failures/failure-causes.js';
import { describeOutages, observeOutages } from '../failures/outages.js';
import { recoveryOptions } from '../failures/recovery.js';
import { perRelease } from '../observation/diagnosis.js';

export const partlyApplied = perRelease({
  codes: { 'partly-applied': 'A failed upgrade changed some objects and not others. Each is old, new or neither.' },
  observe: observeOutages,
  diagnose(seen, failure) {
    if (!failure?.good || failure.undoneBy) return [];
    const { revision, good } = failure;
    const affected = failure.objects.filter(({ state }) => state !== 'same' && state !== 'unknown');
    const unread = failure.objects.filter(({ state }) => state === 'unknown').length;
    const applied = affected.filter(({ state }) => state === 'new').length;
    if (applied === 0 && !seen.drift.some((drift) => stemsFromAttempt(drift, seen))) return [];
    // An immutable field's finding leads with the outage itself.
    const outages = causesOf(failure).some(({ type }) => type === 'immutable-field') ? [] : failure.outages;
    const { remedies, caveats } = recoveryOptions(failure);
    const isWhole = applied === affected.length;
    const extent = isWhole
      ? `Revision ${revision.number} failed, but ${unread > 0 ? 'its changes are live in every object that could be read' : 'all of its changes are live'}`
      : `The release is a mix of versions: revision ${revision.number} failed with ${applied} of ${count(affected.length, 'changed object')} fully applied${unread > 0 ? `, besides ${unread} that could not be read` : ''}`;
    return [
      {
        code: 'partly-applied',
        severity: outages.length > 0 ? 'critical' : 'warning',
        ...(outages.length > 0 && { outage: true }),
        subject: 'objects',
        summary: `${outages.length > 0 ? `${describeOutages(outages)}. ` : ''}${extent}.`,
        cause: `Helm does not undo the changes that it made before a failure. Revision ${good.revision.number} is the last one that succeeded.`,
        evidence: [...outages.map(({ evidence }) => evidence), ...describeStates(failure)],
        remedies,
        advice:
          remedies.length > 0
            ? undefined
            : ['The next successful deploy brings every object to the same version.', ...caveats].join(' '),
      },
    ];
  },
});
