import { formatObject, objectIn } from '../../../../model/manifest/object-ref.js';
import { unquoted } from '../../../../sources/helm/helm-error.js';
import { operationOf } from '../../../../sources/helm/operation.js';
import { observeFailure } from '../../failures/attempt.js';
import { objectNamed } from '../../failures/failure-causes.js';
import { recoveryOptions } from '../../failures/recovery.js';
import { perRelease } from '../../observation/diagnosis.js';

const UNLISTED = /\b(?:no|original object) (\w+) with the name (\S+) (?:not )?found/;

export const rollbackFailed = perRelease({
  codes: {
    'rollback-failed':
      'A helm rollback failed on an object that exists, but that the revision it started from does not list.',
  },
  observe: observeFailure,
  diagnose(seen, failure) {
    const [, kind, name] = UNLISTED.exec(unquoted(failure?.revision.description ?? '')) ?? [];
    if (!failure || !kind || !name || operationOf(failure.revision) !== 'rollback') return [];
    const { revision, good } = failure;
    const object = objectNamed(failure, { kind, name });
    const from = seen.history.find((each) => each.revision.number === revision.number - 1);
    if (!object || !from || objectIn(from.objects, object.recorded.ref, seen.release.namespace)) return [];
    const spelt = formatObject(object.ref, seen.release.namespace);
    // Where the last good revision is the rollback's own target, going back and finishing are one fix.
    const isGoodTheTarget = good?.revision.manifest === revision.manifest;
    const { remedies, caveats } = recoveryOptions(failure, undefined, !isGoodTheTarget);
    const whyThere =
      from.revision.number === good?.revision.number
        ? 'It was kept by a resource policy, or created again since'
        : `Revision ${from.revision.number} failed before it deleted the object`;
    return [
      {
        code: 'rollback-failed',
        severity: 'warning',
        subject: spelt,
        state: `revision ${revision.number}`,
        summary: `The rollback failed on ${spelt}, which Helm reports as not found${object.live ? ', although it is there' : ''}.`,
        cause: `Helm compares a rollback with the newest record, and revision ${from.revision.number} does not list ${spelt}. ${whyThere}, and Helm will not change a live object that it does not expect.`,
        evidence: [],
        remedies: remedies.map((each) =>
          each.runbook === 'finish-upgrade' ? { ...each, label: 'Finish the rollback' } : each,
        ),
        advice: [
          `The same helm rollback works a second time, since it then starts from revision ${revision.number}, which lists the object. Do not delete the object.`,
          ...caveats,
        ].join(' '),
        explains: [{ code: 'upgrade-failed' }, { code: 'partly-applied' }],
      },
    ];
  },
});
