import { z } from 'zod';
import { driftAt } from '../../analysis/drift/drift-at.js';
import { refusal } from '../../base/errors.js';
import { assertFieldExists, covers, type FieldEdit, getField } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { storedPath, withStoredData } from '../../model/manifest/secret-data.js';
import { fieldParameter, objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { assertDecided, editsToMatch } from './edits/drift-edits.js';

export const keepLive = defineAction({
  name: 'keep-live',
  summary:
    "Writes a live object's drift, or one field of it, into a new revision, and hands the field to Helm. No live value changes.",
  parameters: z.strictObject({ object: objectParameter, field: fieldParameter.optional() }),
  whenUndone: 'This brings the incident back: the live value is drift again, and a deploy can overwrite it.',
  async plan({ object, field: typed }, planner) {
    const draft = await planner.repairRecord();
    const subject = await planner.object(object);
    const { ref, live } = subject;
    const name = planner.name(ref);
    if (!live)
      throw refusal(
        `${name} is not in the cluster, so there is no live value to keep.`,
        'Re-create it with reapply, or remove it from the chart.',
      );
    const { body } = subject.recorded!;
    const recorded = withStoredData(body);
    const field = typed && storedPath(ref.kind, typed);
    if (field) assertFieldExists(field, [recorded, live], name);
    const all = await planner.driftOf(subject);
    const drifts = driftAt(all, field, [live, recorded]).filter(({ path }) => path[1] !== 'deletionTimestamp');
    assertDecided(name, drifts, field);
    if (drifts.length === 0)
      throw refusal(`${name} already matches the record${field ? ' there' : ''}.`, 'Run drift to see what differs.');

    const edits = editsToMatch(live, recorded, drifts, field);
    for (const edit of edits.flatMap((each) => asWritten(each, body))) await draft.edit(ref, edit);
    // A default can follow from a kept value, as a target port does from its port. The record must now spell it out.
    const kept = await planner.read(ref);
    const known = driftAt(all, undefined, []);
    const exposed = driftAt(await planner.driftOf(kept), undefined, []).filter(
      ({ path }) =>
        edits.some((edit) => covers(edit.path.slice(0, -1), path, live, recorded)) &&
        !known.some((drift) => covers(drift.path, path, live, recorded)),
    );
    for (const edit of editsToMatch(live, withStoredData(kept.recorded!.body), exposed)) await draft.edit(ref, edit);
    await planner.update(await planner.read(ref), [], {
      // To the server, an item with another key is another item, and all of it is its editor's.
      transfer: edits.map(({ path }) => (subject.shape.isItemKey(path) ? path.slice(0, -1) : path)),
    });
    planner.next(
      "The chart or its values must follow, or the next deploy loses this. Helm's stored values are not changed.",
    );
  },
});

/** A key under `stringData` outranks the same key under `data`, so it must go. */
function asWritten(edit: FieldEdit, body: JsonObject): FieldEdit[] {
  const shadow = ['stringData', ...edit.path.slice(1)];
  return body.kind === 'Secret' && edit.path[0] === 'data' && getField(body, shadow) !== undefined
    ? [{ path: shadow }, edit]
    : [edit];
}
