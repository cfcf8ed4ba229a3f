import { yieldToEventLoop } from '../../base/event-loop.js';
import {
  type ChangeKind,
  changeKind,
  diffFields,
  type FieldChange,
  fieldsOf,
} from '../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { covers, getField } from '../../model/manifest/fields.js';
import { type Json, type JsonObject, same, type Value } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import { findCauseAt, matchingInputs } from '../../sources/values/cause.js';
import type { Confidence } from '../../sources/values/rendering.js';
import { describeAttempts, describeCauseIn, describeWhen, type Step } from '../explain/history/steps.js';

/** The last change of one field. Masked, and plain data. An absent side is null. */
export interface BlameEntry {
  path: string;
  change: ChangeKind;
  before: Json;
  after: Json;
  revision: number;
  /** False when history has a gap there: the change came at or before `revision`. */
  certain: boolean;
  when: string;
  updated: string | null;
  /** Null for a field that the oldest retained revision has already, and no supplied value matches. */
  input: string | null;
  /** The supplied values that `input` names, and how sure that is. Empty and null if it names none. */
  values: string[];
  confidence: Confidence | null;
  /** What failed or unfinished revisions did with the field. */
  note?: string;
}

/** One object through a release's history. */
export interface ObjectHistory {
  ref: ObjectRef;
  steps: readonly Step[];
  bodyIn(revision: ParsedRevision | undefined): JsonObject | undefined;
  masker: Masker;
}

/** They make the object what it is, and so never change. */
const IDENTITY = ['kind', 'metadata.name'];

/** Each field within `scope` that the object has, or once had. Newest change first. */
export async function blameFields(lineage: ObjectHistory, scope: Path): Promise<BlameEntry[]> {
  const entries: BlameEntry[] = [];
  for (const path of fieldsToBlame(lineage, scope)) {
    await yieldToEventLoop();
    const valueIn = (revision: ParsedRevision | undefined): Value => getField(lineage.bodyIn(revision), path);
    const step = lineage.steps.findLast(({ before, after }) => !same(valueIn(before), valueIn(after)));
    if (step) entries.push(toEntry(lineage, step, path, valueIn));
  }
  return entries.sort((a, b) => b.revision - a.revision);
}

function fieldsToBlame({ steps, bodyIn }: ObjectHistory, scope: Path): Path[] {
  const bodies = steps.flatMap(({ after }) => bodyIn(after) ?? []);
  const current = bodyIn(steps.at(-1)?.after);
  const present = fieldsOf(getField(current, scope), scope);
  const removed = bodies
    .flatMap((body, index) => diffFields(body, bodies[index + 1] ?? current).map(({ path }) => ({ path, body })))
    .filter(({ path, body }) => covers(scope, path, body) && getField(current, path) === undefined)
    .map(({ path }) => path);
  const paths = new Map([...present, ...removed].map((path) => [formatPath(path), path]));
  if (scope.length === 0) for (const name of IDENTITY) paths.delete(name);
  // A field within a removed list item has no entry of its own.
  return paths.size > 0 ? [...paths.values()] : [scope];
}

function toEntry(
  { ref, masker, bodyIn }: ObjectHistory,
  step: Step,
  path: Path,
  valueIn: (revision: ParsedRevision | undefined) => Value,
): BlameEntry {
  const [was, is] = [valueIn(step.before), valueIn(step.after)];
  const field = { path, change: changeKind(was, is), before: was, after: is };
  const { revision } = step.after;
  const root = bodyIn(is === undefined ? step.before : step.after);
  const [before = null, after = null] = masker.pair(ref.kind, path, was, is, root);
  const { input, inputs, confidence } = inputBehind(step, ref, field);
  const attempts = step.attempts.filter((attempt) => same(valueIn(attempt), is));
  return {
    path: masker.known(formatPath(path)),
    change: field.change,
    before,
    after,
    revision: revision.number,
    certain: step.certain,
    when: describeWhen(step),
    updated: revision.deployedAt ?? null,
    input: input && masker.known(input),
    values: inputs.map((each) => masker.known(formatPath(each.path))),
    confidence,
    ...(attempts.length > 0 && { note: `first tried in ${describeAttempts(attempts)}` }),
  };
}

function inputBehind(
  { before, after }: Step,
  ref: ObjectRef,
  field: FieldChange,
): Pick<BlameEntry, 'input' | 'confidence'> & { inputs: FieldChange[] } {
  if (!before) {
    const [match, rival] = matchingInputs(undefined, after.revision, field);
    if (!match || rival) return { input: null, inputs: [], confidence: null };
    return { input: `it matches the supplied value ${formatPath(match.path)}`, inputs: [match], confidence: 'likely' };
  }
  const cause = findCauseAt(before, after, ref, field.path);
  const input = describeCauseIn(after.revision, cause);
  if (cause.kind !== 'value') return { input, inputs: [], confidence: null };
  return { input, inputs: [cause.input, ...cause.others], confidence: cause.confidence };
}
