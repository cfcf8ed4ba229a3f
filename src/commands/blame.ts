import { blameFields, type ObjectHistory } from '../analysis/blame/blame.js';
import { blameView } from '../analysis/blame/blame-view.js';
import { describeAttempts, stepsTo } from '../analysis/explain/history/steps.js';
import { remember } from '../base/collections.js';
import { describeError, KedgeError } from '../base/errors.js';
import { parsePath } from '../model/manifest/field-path.js';
import { assertFieldExists, getField } from '../model/manifest/fields.js';
import { type JsonObject, same } from '../model/manifest/json.js';
import { findObject, formatObject, identityOf } from '../model/manifest/object-ref.js';
import { HIDDEN_NOTE } from '../model/masking/free-texts.js';
import { Masker } from '../model/masking/masker.js';
import { placeOfRelease } from '../model/release/outline.js';
import type { RecordRef } from '../sources/helm/record-ref.js';
import type { Release } from '../sources/helm/release.js';
import { maskerFor, type ParsedRevision, parseRevision } from '../sources/helm/revision.js';
import { loadRevisions } from '../sources/helm/revision-store.js';
import { findRelease } from '../sources/releases/find-release.js';
import { requireRecord } from '../sources/releases/helm-record.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

/** A release that never prunes can hold thousands. */
const REVISIONS_READ = 100;

export const blame: Handler = async (input, context) => {
  const [name, objectName, fieldName] = input.args as [string, string, string?];
  const scope = fieldName === undefined ? [] : parsePath(fieldName);
  const { release, notes: ofRecord } = await requireRecord(
    await findRelease(await context.fleet(), name, whereOf(input, context)),
  );
  const current = release.baseline ?? release.newest;
  const { history, unreadable } = await readHistory(release, current);

  const home = release.namespace;
  const objects = history.flatMap((revision) => revision.objects);
  const { ref } = findObject(objectName, objects, home, `The stored history of ${release.label}`);
  const object = formatObject(
    ref,
    home,
    objects.map((each) => each.ref),
  );
  const identity = identityOf(ref, home);
  const bodies = new Map<ParsedRevision | undefined, JsonObject | undefined>();
  const bodyIn: ObjectHistory['bodyIn'] = (revision) =>
    remember(
      bodies,
      revision,
      () => revision?.objects.findLast((each) => identityOf(each.ref, home) === identity)?.body,
    );
  assertFieldExists(scope, history.map(bodyIn), `In every stored revision, ${object}`);

  const masker = await maskerFor(
    history.map(({ revision }) => revision),
    new Masker(release.cluster.access),
  );
  await masker.settle();
  const steps = stepsTo(current.number, history);
  const fields = await blameFields({ ref, steps, bodyIn, masker }, scope);

  const now = bodyIn(steps.at(-1)!.after);
  const differs = (revision: ParsedRevision): boolean => !same(getField(bodyIn(revision), scope), getField(now, scope));
  // With nothing to blame, only revisions that never took effect had it.
  const unapplied = history.filter(
    (each) => (fields.length === 0 || each.revision.number > current.number) && differs(each),
  );
  const notes = [
    ...ofRecord,
    ...(now ? [] : [`Revision ${current.number} has no such object.`]),
    ...(current.status === 'deployed'
      ? []
      : [`No revision is deployed: revision ${current.number} is ${current.status}.`]),
    ...(unapplied.length > 0
      ? [`It differs in ${describeAttempts(unapplied)}, which did not finish but may have changed the live object.`]
      : []),
    ...unreadable.map(describeError),
    ...(masker.hidesFreeText ? [HIDDEN_NOTE] : []),
  ];
  return {
    json: { ...placeOfRelease(release), object, revision: current.number, fields, notes },
    view: () => blameView(`${object} in ${release.address}, as of revision ${current.number}`, fields, notes),
    exitCode: exitCodeOf(unreadable.length > 0, false),
  };
};

/** An older record that cannot be read leaves a gap. Without the `current` one there is no answer. */
async function readHistory(
  release: Release,
  current: RecordRef,
): Promise<{ history: ParsedRevision[]; unreadable: KedgeError[] }> {
  const refs = release.history.filter((ref, index, all) => ref === current || index >= all.length - REVISIONS_READ);
  const loaded = await loadRevisions(release.cluster, refs);
  const history: ParsedRevision[] = [];
  const unreadable: KedgeError[] = [];
  for (const ref of refs) {
    const parsed = await parseRevision(loaded.get(ref)!, history.at(-1));
    if (!(parsed instanceof KedgeError)) history.push(parsed);
    else if (ref === current) throw parsed;
    else unreadable.push(parsed);
  }
  return { history, unreadable };
}
