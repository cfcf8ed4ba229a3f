import {
  type ContestedField,
  findContested,
  ownersBesidesHelm,
} from '../../../model/field-ownership/contested-fields.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath, parsePath, type Path } from '../../../model/manifest/field-path.js';
import { covers } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { otherOwner } from '../../../model/release/marks.js';
import { errorsOfType, type HelmErrorOf, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import { type LiveObject, readLive } from '../../../sources/helm/live-objects.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { nameObject } from '../../drift/drift-report.js';
import { ignoreReason } from '../../drift/ignore-rules.js';
import type { Drift } from '../../drift/judge.js';
import { describeConflict } from '../failures/describe-conflict.js';
import { isNamed } from '../failures/failure-causes.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';

export const ownershipConflict = perRelease({
  codes: {
    'ownership-conflict':
      'Another manager owns a chart field of a server-side release, so an upgrade that sets another value fails.',
  },
  /** A conflict can be on an object that only the failed revision has. */
  async observe(seen, { cluster }): Promise<LiveObject[]> {
    const { release } = seen;
    const recorded = new Set(seen.objects.map(({ recorded }) => identityOf(recorded.ref, release.namespace)));
    const added = (failedRevision(seen)?.objects ?? []).filter(
      ({ ref }) => !recorded.has(identityOf(ref, release.namespace)),
    );
    const named = added.filter(({ ref }) => reportedConflicts(seen, ref).length > 0);
    return named.length > 0 ? readLive(cluster, release.namespace, named) : [];
  },
  diagnose: (seen, added) =>
    seen.history.at(-1)?.revision.applyMethod === 'ssa' && !seen.release.isUninstalled
      ? [...seen.objects, ...added].flatMap((object) => examine(object, seen))
      : [],
});

/** Once an upgrade has failed on a hand edit, this finding tells all of it. */
export function isFailedConflict({ object, path }: Drift, seen: Observation): boolean {
  const { live, ref } = object;
  if (!live || !path || !failedRevision(seen)) return false;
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

function examine({ ref, live, shape, recorded }: LiveObject, seen: Observation): Conclusion[] {
  const { release } = seen;
  const others = live && !otherOwner(live, release) ? contestingOwners(live, seen) : [];
  if (!live || others.length === 0) return [];
  const failed = failedRevision(seen);
  const identity = identityOf(recorded.ref, release.namespace);
  const attempted = failed?.objects.findLast((object) => identityOf(object.ref, release.namespace) === identity);
  const inChart = findContested((attempted ?? recorded).body, live, shape, others);

  const errors = reportedConflicts(seen, ref);
  const reported = findContested(errors.length > 0 ? live : {}, live, shape, others)
    .filter(({ path }) => isReported(path, errors, live))
    .map(({ path, ...field }) => {
      const known = inChart.find((each) => formatPath(each.path) === formatPath(path));
      return known?.conflicts ? known : { ...field, path, wanted: undefined, conflicts: true, isNew: !known };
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
  const proof = failed?.revision.description.includes('conflict')
    ? `Revision ${failed.revision.number} failed on this conflict.`
    : 'The pasted error names this conflict.';
  return [{ ...conclusion, evidence: [proof, ...conclusion.evidence] }];
}
