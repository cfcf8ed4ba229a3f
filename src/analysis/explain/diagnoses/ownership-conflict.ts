import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import {
  type ContestedField,
  findContested,
  ownersBesidesHelm,
} from '../../../model/field-ownership/contested-fields.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath, parsePath, type Path } from '../../../model/manifest/field-path.js';
import { covers } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { objectIn, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { otherOwner } from '../../../model/release/marks.js';
import { errorsOfType, type HelmErrorOf, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { nameObject } from '../../drift/drift-report.js';
import { ignoreReason } from '../../drift/ignore-rules.js';
import type { Drift } from '../../drift/judge.js';
import { type Attempt, observeFailure } from '../failures/attempt.js';
import { describeConflict } from '../failures/describe-conflict.js';
import { isNamed } from '../failures/failure-causes.js';
import { outagesOf } from '../failures/outages.js';
import { quoteDescription, recoveryOptions } from '../failures/recovery.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';

export const ownershipConflict = perRelease({
  codes: {
    'ownership-conflict':
      'Another manager owns a chart field of a server-side release, so an upgrade that sets another value fails.',
  },
  observe: observeFailure,
  diagnose(seen, attempt) {
    if (seen.history.at(-1)?.revision.applyMethod !== 'ssa' || seen.release.isUninstalled) return [];
    // Flux forces conflicts.
    if (seen.deployer.kind === 'flux') return [];
    const failure = attempt?.undoneBy ? undefined : attempt;
    const recorded = seen.objects.map((object) => object.recorded);
    // A conflict can be on an object that only the failed revision has.
    const added = (failure?.objects ?? [])
      .filter(({ ref }) => reportedConflicts(seen, ref).length > 0)
      .filter((object) => !objectIn(recorded, object.recorded.ref, seen.release.namespace));
    return [...seen.objects, ...added].flatMap((object) =>
      object.problem ? describeUnread(object, seen, failure) : examine(object, seen, failure),
    );
  },
});

/** Once an upgrade has failed on a hand edit, this finding tells all of it. */
export function isFailedConflict({ object, path }: Drift, seen: Observation): boolean {
  const { live, ref } = object;
  if (!live || !path || seen.deployer.kind === 'flux' || !failedRevision(seen)) return false;
  const reported = reportedConflicts(seen, ref);
  return (
    reported.length > 0 &&
    findContested(live, live, object.shape, contestingOwners(live, seen)).some(
      (field) => covers(field.path, path, live) && isReported(field.path, reported, live),
    )
  );
}

function failedRevision({ history, release }: Observation): ParsedRevision | undefined {
  return history.find(({ revision }) => revision.number === release.newest.number && revision.status === 'failed');
}

function reportedConflicts(seen: Observation, ref: ObjectRef): HelmErrorOf<'apply-conflict'>[] {
  const texts = [failedRevision(seen)?.revision.description, seen.pastedError];
  const errors = texts.flatMap((text) => (text?.includes('conflict') ? parseHelmErrors(text) : []));
  return errorsOfType(errors, 'apply-conflict').filter(
    ({ object }) => !object || isNamed(ref, object, seen.release.namespace),
  );
}

function isReported(path: Path, errors: HelmErrorOf<'apply-conflict'>[], live: JsonObject): boolean {
  return errors
    .flatMap(({ fields }) => fields)
    .some((field) => {
      try {
        return covers(path, parsePath(field), live);
      } catch {
        // A pasted error may be cut off anywhere.
        return false;
      }
    });
}

function contestingOwners(live: JsonObject, { release, baseline }: Observation): ReturnType<typeof ownersBesidesHelm> {
  return ownersBesidesHelm(live, release.newest.modifiedAt, baseline?.applyMethod === 'csa');
}

/** Those of the failed revision's own errors that are conflicts on this object. */
function failedOn(ref: ObjectRef, failure: Attempt | undefined): HelmErrorOf<'apply-conflict'>[] {
  return errorsOfType(failure?.errors ?? [], 'apply-conflict').filter(
    ({ object }) => !object || isNamed(ref, object, failure!.seen.release.namespace),
  );
}

function describeUnread({ ref }: LiveObject, seen: Observation, failure: Attempt | undefined): Conclusion[] {
  const errors = failedOn(ref, failure);
  if (!failure || errors.length === 0) return [];
  const name = nameObject(ref, seen);
  return [
    {
      code: 'ownership-conflict',
      severity: 'warning',
      subject: name,
      summary: `Revision ${failure.revision.number} failed on fields that ${listOf(unique(errors.map(({ manager }) => manager)))} owned.`,
      cause: `Kedge could not read ${name}, so it cannot tell whether the conflict still exists.`,
      evidence: [quoteDescription(failure, seen)],
      advice: 'Decide which value is right, then run reclaim-fields with an account that may read the object.',
      explains: [{ code: 'partly-applied' }],
    },
  ];
}

function examine(
  { ref, live, shape, recorded }: LiveObject,
  seen: Observation,
  failure: Attempt | undefined,
): Conclusion[] {
  const { release } = seen;
  const others = live && !otherOwner(live, release) ? contestingOwners(live, seen) : [];
  if (!live || others.length === 0) return [];
  const failed = failedRevision(seen);
  const attempted = objectIn(failed?.objects ?? [], recorded.ref, release.namespace);
  const inChart = findContested((attempted ?? recorded).body, live, shape, others);

  const errors = reportedConflicts(seen, ref);
  const reported = findContested(errors.length > 0 ? live : {}, live, shape, others)
    .filter(({ path }) => isReported(path, errors, live))
    .flatMap(({ path, ...field }) => {
      const known = inChart.find((each) => formatPath(each.path) === formatPath(path));
      if (known?.conflicts) return [known];
      // The failed revision shows what was sent, and the live value has since been set to that.
      if (known && isReported(path, failedOn(ref, failure), live)) return [];
      return [{ ...field, path, wanted: undefined, conflicts: true, isNew: !known }];
    });
  const isExcused = ({ path, managers }: ContestedField): boolean =>
    managers.every((manager) =>
      ignoreReason(seen.config.ignore, { release, object: ref, path, manager, bodies: [live] }, seen.now),
    );
  const foreseen = inChart.filter(
    (field) =>
      (field.conflicts || !field.isRoutine) &&
      !isExcused(field) &&
      !reported.some(({ path }) => formatPath(path) === formatPath(field.path)),
  );
  const fields = [...reported, ...foreseen];
  if (fields.length === 0) return [];

  const conclusion = describeConflict({
    name: nameObject(ref, seen),
    live,
    fields,
    beyondRecord: reported.filter((field) => 'isNew' in field && field.isNew),
    masker: seen.masker,
    source: `revision ${(attempted ? failed!.revision : seen.baseline!).number}`,
    repairable: !isPending(release.newest.status),
  });
  if (reported.length === 0) {
    return [{ ...conclusion, severity: fields.every(({ isRoutine }) => isRoutine) ? 'info' : 'warning' }];
  }
  if (!failure || failedOn(ref, failure).length === 0)
    return [{ ...conclusion, evidence: ['The pasted error names this conflict.', ...conclusion.evidence] }];
  const isMixed = failure.objects.some(({ state }) => state === 'new');
  return [
    {
      ...conclusion,
      state: `revision ${failure.revision.number}, ${conclusion.state}`,
      evidence: [`Revision ${failure.revision.number} failed on this conflict.`, ...conclusion.evidence],
      remedies: [...conclusion.remedies!, ...(isMixed ? recoveryOptions(failure).remedies : [])],
      explains: [{ code: 'partly-applied' }, ...outagesOf(failure)],
      rulesOut: [{ runbook: 'finish-upgrade' }],
    },
  ];
}
