import { getField } from '../../model/manifest/fields.js';
import { same } from '../../model/manifest/json.js';
import { runIdOf } from '../../model/run/stages.js';
import { hasFailed } from '../../sources/helm/recorded-error.js';
import type { ParsedRevision, Revision } from '../../sources/helm/revision.js';
import { bodyIn, fieldsBetween, overlap, type Repair } from './repair.js';

// Helm's records tell all of this: Kedge signs each revision that it writes, and a deploy renders anew.

/** What a revision consists of. */
export interface Makeup {
  /** The last deploy before it, which shows what the source has. */
  source: ParsedRevision;
  repairs: Repair[];
}

/** Undefined if `history`, which is oldest first, lacks that revision. */
export function makeupOf(history: readonly ParsedRevision[], number: number, home: string): Makeup | undefined {
  const current = history.find(({ revision }) => revision.number === number);
  if (!current) return undefined;
  const earlier = history.filter(({ revision }) => revision.number < number);
  const asDeploy = { source: current, repairs: [] };
  const { revision } = current;
  const copied = earlier.findLast((each) => each.revision.manifest === revision.manifest);
  const restored = revision.restores;
  // Helm may have pruned that revision, and kept another copy of it.
  if (restored)
    return makeupOf(earlier, restored, home) ?? (copied && makeupOf(earlier, copied.revision.number, home)) ?? asDeploy;

  const previous = isWrittenByRun(revision) ? earlier.findLast((each) => !wasGivenUp(each.revision)) : undefined;
  if (!previous) return asDeploy;
  const before = makeupOf(earlier, previous.revision.number, home)!;
  if (previous.revision.manifest === revision.manifest) return before;
  if (!goesBack(revision, previous.revision, !!copied)) return withEdit(before, previous, current, home);

  const target = (copied && makeupOf(earlier, copied.revision.number, home)) ?? asDeploy;
  const rollback = rollbackBetween(before, target, home);
  const own = rollback.fields.length > 0 ? [{ ...signatureOf(revision), ...rollback }] : [];
  return { source: before.source, repairs: [...own, ...target.repairs.filter(({ returnsTo }) => !returnsTo)] };
}

/** What going back takes from the source. The target's own fixes stay those of their runs. */
export function rollbackBetween(from: Makeup, to: Makeup, home: string): Pick<Repair, 'fields' | 'returnsTo'> {
  const returnsTo = to.repairs.find((repair) => repair.returnsTo)?.returnsTo ?? to.source;
  return { fields: fieldsBetween(from.source.objects, returnsTo.objects, home), returnsTo };
}

/** Whether a revision that `history` lacks could show a fix. */
export function lacksOrigin(history: readonly ParsedRevision[]): boolean {
  return history.some(({ revision }) => {
    const origin = revision.restores ?? (isWrittenByRun(revision) ? revision.number - 1 : undefined);
    return origin !== undefined && !history.some((each) => each.revision.number === origin);
  });
}

/** `unstick` and its like sign a revision too, but Helm rendered it. */
export function isWrittenByRun({ runId, description }: Revision): boolean {
  return runId !== undefined && !/; was [\w-]+$/.test(description);
}

/** A run or a rollback that failed tells nothing of the source. An upgrade that failed does. */
function wasGivenUp(revision: Revision): boolean {
  return hasFailed(revision) && (isWrittenByRun(revision) || revision.description.startsWith('Rollback '));
}

/** A runbook of any name can roll back, so more than the name must tell. */
function goesBack(revision: Revision, previous: Revision, isCopy: boolean): boolean {
  const { runbook, chart } = revision;
  if (hasFailed(previous) || chart.version !== previous.chart.version) return true;
  return runbook === 'rollback' || (isCopy && runbook === 'undo');
}

function withEdit(
  { source, repairs }: Makeup,
  previous: ParsedRevision,
  current: ParsedRevision,
  home: string,
): Makeup {
  const edited = fieldsBetween(previous.objects, current.objects, home);
  const fields = edited
    .map((field) => ({ ...field, before: getField(bodyIn(source.objects, field.object, home), field.path) }))
    .filter(({ before, after }) => !same(before, after));
  const standing = repairs.map((repair) => ({
    ...repair,
    fields: repair.fields.filter((field) => !edited.some((other) => overlap(field, other, home))),
  }));
  const all = [...standing, { ...signatureOf(current.revision), fields }];
  return { source, repairs: all.filter((repair) => repair.fields.length > 0) };
}

function signatureOf({ runId, runbook = '', beganAt, number }: Revision): Omit<Repair, 'fields'> {
  return {
    run: { id: runIdOf(runId!), runbook, at: beganAt },
    revision: number,
  };
}
