import { driftAt } from '../../analysis/drift/drift-at.js';
import { refusal } from '../../base/errors.js';
import { covers, type FieldEdit, getField } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { RecordDraft } from '../../sources/helm/record-draft.js';
import type { Planner } from '../engine/plan/planner.js';
import { defineAction } from './action.js';
import { chooseDrift, type ChosenDrift, driftParameters } from './edits/chosen-drift.js';
import { editsToMatch } from './edits/drift-edits.js';

const SEE_DRIFT = 'Run drift to see what differs.';

export const keepLive = defineAction({
  name: 'keep-live',
  summary:
    'Writes the drift of some fields, one live object or a whole release into a new revision, and gives those fields back to Helm. No live value changes.',
  parameters: driftParameters,
  whenUndone: 'This brings the incident back: the live value is drift again, and a deploy can overwrite it.',
  async plan(parameters, planner) {
    const draft = await planner.repairRecord();
    const all = await chooseDrift('keep-live', parameters, planner);
    if (all.length === 0) throw refusal(['There is nothing to keep.', ...planner.warnings].join(' '), SEE_DRIFT);
    for (const chosen of all) await keep(chosen, draft, planner);
    planner.next(
      "Put the same change in the chart or its values, or the next deploy undoes it. Helm's stored values are not changed.",
    );
  },
});

async function keep({ subject, field, ...chosen }: ChosenDrift, draft: RecordDraft, planner: Planner): Promise<void> {
  const { ref, live } = subject;
  const name = planner.name(ref);
  if (!live)
    throw refusal(
      `${name} is not in the cluster, so there is no live value to keep.`,
      'Re-create it with reapply, or remove it from the chart.',
    );
  const drifts = chosen.drifts.filter(({ path }) => path[1] !== 'deletionTimestamp');
  if (drifts.length === 0) throw refusal(`${name} already matches the record${field ? ' there' : ''}.`, SEE_DRIFT);
  const { body } = subject.recorded!;
  const recorded = withStoredData(body);
  const known = driftAt(await planner.driftOf(subject), undefined, []);
  const edits = editsToMatch(live, recorded, drifts, field);
  for (const edit of edits.flatMap((each) => asWritten(each, body))) await draft.edit(ref, edit);
  // A default can follow from a kept value, as a target port does from its port. The record must now spell it out.
  const kept = await planner.read(ref);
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
}

/** A key under `stringData` outranks the same key under `data`, so it must go. */
function asWritten(edit: FieldEdit, body: JsonObject): FieldEdit[] {
  const shadow = ['stringData', ...edit.path.slice(1)];
  return body.kind === 'Secret' && edit.path[0] === 'data' && getField(body, shadow) !== undefined
    ? [{ path: shadow }, edit]
    : [edit];
}
