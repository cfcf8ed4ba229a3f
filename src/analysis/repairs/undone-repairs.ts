import { fieldOwnersOf } from '../../model/field-ownership/managed-fields.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { lastKey } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { same, textAt } from '../../model/manifest/json.js';
import { isPending } from '../../sources/helm/record-ref.js';
import { hasFailed } from '../../sources/helm/recorded-error.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import type { PastWrite } from '../../sources/journals/past-writes.js';
import { writerFor } from '../drift/writer.js';
import { fateOf } from './fate.js';
import { byRun, toRepairRun } from './outstanding-repairs.js';
import { isWrittenByRun, makeupOf } from './record-repairs.js';
import {
  bodyIn,
  isTemporary,
  liveObjectOf,
  overlap,
  type ReleaseHistory,
  type Repair,
  type RepairedField,
} from './repair.js';

/** It holds only the fields that are back as they were. */
export interface UndoneRepair extends Repair {
  /** The deploy that did it. A controller can do it without writing a revision. */
  by: { revision: number | undefined; at: number };
}

/** The fixes that a deploy has taken back, and that nobody has made again. `writes` has the latest first. */
export function undoneRepairs(seen: ReleaseHistory, writes: readonly PastWrite[]): UndoneRepair[] {
  const home = seen.release.namespace;
  const recorded = undoneInRecords(seen);
  const isNew = (field: RepairedField): boolean =>
    !recorded.some(({ fields }) => fields.some((other) => overlap(field, other, home)));
  const written = undoneInObjects(seen, writes).map((repair) => ({ ...repair, fields: repair.fields.filter(isNew) }));
  return byRun([...recorded, ...written]);
}

/**
 * The fields of a fix that these objects take back. A deploy that follows a rollback is meant to bring most of the bad
 * one again, so it undoes the rollback only if it brings all of it.
 */
export function fieldsUndone(
  { fields, returnsTo }: Repair,
  objects: readonly ManifestObject[],
  seen: ReleaseHistory,
): RepairedField[] {
  const fates = fields.map((field) => fateOf(field, bodyIn(objects, field.object, seen.release.namespace), seen));
  const undone = fields.filter((_, index) => fates[index] === 'undone');
  const differs = fields.some(
    (field, index) => fates[index] === 'kept' || (fates[index] === 'replaced' && !changesAnyway(field)),
  );
  return returnsTo && differs ? [] : undone;
}

/** Charts stamp their pods with a time or a random word, to restart them at each deploy. */
function changesAnyway({ path }: RepairedField): boolean {
  return path.includes('metadata') && /checksum|hash|time|date|roll|revision/i.test(lastKey(path));
}

function inEffect({ history, baseline }: ReleaseHistory): ParsedRevision[] {
  return history.filter(
    ({ revision }) => revision.number <= (baseline?.number ?? 0) && !hasFailed(revision) && !isPending(revision.status),
  );
}

function undoneInRecords(seen: ReleaseHistory): UndoneRepair[] {
  const { history, release } = seen;
  if (!history.some(({ revision }) => revision.runId)) return [];
  const [revisions, home] = [inEffect(seen), release.namespace];
  const isGoneLive = (field: RepairedField): boolean => {
    const object = liveObjectOf(field, seen);
    return !object?.live || fateOf(field, object.live, seen) !== 'kept';
  };
  const found = revisions.slice(1).flatMap((after, index) => {
    const [was, is] = [revisions[index]!, after].map(({ revision }) => makeupOf(history, revision.number, home)!);
    const { number, beganAt } = after.revision;
    // Across a gap, any of the revisions that are gone may have had the fix.
    if (!history.some(({ revision }) => revision.number === number - 1)) return [];
    if (isWrittenByRun(after.revision) && (was!.source === is!.source || is!.repairs.length > 0)) return [];
    return was!.repairs.map((repair): UndoneRepair => {
      const fields = revisions
        .slice(index + 1)
        .reduce((rest, later) => fieldsUndone({ ...repair, fields: rest }, later.objects, seen), repair.fields);
      const by = { revision: number, at: beganAt };
      return { ...repair, fields: fields.filter(isGoneLive), by };
    });
  });
  return found.toReversed();
}

function undoneInObjects(seen: ReleaseHistory, writes: readonly PastWrite[]): UndoneRepair[] {
  const { objects, drift, release, deployer, baseline } = seen;
  const [revisions, home] = [inEffect(seen), release.namespace];
  const deployedAt = ({ revision }: ParsedRevision): number => Date.parse(revision.deployedAt ?? '');
  const writer = writerFor(release, deployer, baseline?.applyMethod);
  // Of several runs that wrote one field, only the last counts.
  const known: Pick<RepairedField, 'object' | 'path'>[] = drift.map(({ object, path }) => ({
    object: object.recorded.ref,
    path: path ?? [],
  }));
  return writes.flatMap((write): UndoneRepair[] => {
    const { live, recorded } = objects.find((each) => textAt(each.live, 'metadata', 'uid') === write.uid) ?? {};
    if (!live || !recorded) return [];
    const run = toRepairRun(write.run);
    const written = write.fields.map(({ path, before, after }) => ({ object: recorded.ref, path, before, after }));
    const latest = written.filter((field) => !known.some((other) => overlap(field, other, home)));
    known.push(...written);

    const own = writer.entriesIn(live);
    const then = revisions.findLast((each) => deployedAt(each) <= run.at);
    const deploy = revisions.find((each) => deployedAt(each) > run.at && !isWrittenByRun(each.revision));
    const reconciledAt = Math.max(...own.map(({ time }) => Date.parse(time ?? '')));
    const by = deploy
      ? { revision: deploy.revision.number, at: deployedAt(deploy) }
      : release.reconciler && reconciledAt + 1000 > run.at && { revision: undefined, at: reconciledAt };
    const isUndone = (field: RepairedField): boolean =>
      field.path.length > 0 &&
      !isTemporary(field) &&
      // A run that put back what the record had is no departure from the source.
      !(then
        ? same(getField(bodyIn(then.objects, field.object, home), field.path), field.after)
        : run.runbook === 'reapply') &&
      fateOf(field, live, seen) === 'undone' &&
      fieldOwnersOf(live, field.path).every(({ entry }) => own.includes(entry));
    return by && run.runbook !== 'undo' ? [{ run, fields: latest.filter(isUndone), by }] : [];
  });
}
