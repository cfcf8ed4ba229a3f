import { z } from 'zod';
import { KedgeError, refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { diffFields, fieldsOf } from '../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { assertFieldExists, copyField, getField, setField } from '../../model/manifest/fields.js';
import { isBlank, same, type Value } from '../../model/manifest/json.js';
import { findObject, objectIn, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { Revision } from '../../sources/helm/revision.js';
import { matchingInputs } from '../../sources/values/cause.js';
import { fieldParameter, objectParameter, revisionParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import { defineAction } from './action.js';

export const restoreField = defineAction({
  name: 'restore-field',
  summary:
    'Gives one field of the record what an earlier revision had, and restores the supplied value if exactly one that was lost matches it, or any lost credential that it quotes. It writes a new revision, and no live object.',
  parameters: z.strictObject({
    object: objectParameter,
    field: fieldParameter,
    from: revisionParameter.optional().describe('Default: the latest earlier revision that has the field.'),
  }),
  whenUndone: 'This brings the incident back: the field is dropped or changed again, as it was before the fix.',
  async plan({ object, field, from }, planner) {
    const draft = await planner.repairRecord();
    const current = await draft.find(object);
    const name = planner.name(current.ref);
    const source = from === undefined ? await latestWith(planner, current.ref, field) : await planner.revision(from);
    const model = findObject(object, await source.objects(), planner.release.namespace, `Revision ${source.number}`);
    assertFieldExists(field, [model.body], `${name} in revision ${source.number}`);
    if (same(getField(model.body, field), getField(current.body, field))) {
      throw refusal(
        `The record already has ${name} ${formatPath(field)} as revision ${source.number} had it.`,
        'If the live object differs, use reapply.',
      );
    }
    const edit = copyField(model.body, current.body, field);
    await draft.edit(current.ref, edit, model);

    const baseline = await planner.baseline();
    for (const { path, after } of diffFields(current.body, setField(current.body, edit))) {
      const [lost, rival] = matchingInputs(source, baseline, { path, change: 'removed', before: after });
      const inputs = lost && !rival ? [lost.path] : lostCredentials(planner, source, baseline, after);
      for (const input of inputs) draft.copyValue(source.json(), input);
      if (inputs.length > 0) {
        planner.next(
          `Put ${listOf(inputs.map(formatPath))} back in the values that your pipeline supplies, or its next deploy drops the field again.`,
        );
      } else {
        planner.next(
          "Helm's stored values are not changed. The next deploy drops the field again unless its values or chart render it.",
        );
      }
    }
  },
});

/** Without them in its values, nothing in the new revision would tell that this part of its text is a secret. */
function lostCredentials({ masker }: Planner, source: Revision, baseline: Revision, restored: Value): Path[] {
  return fieldsOf(source.values).filter((path) => {
    const value = getField(source.values, path);
    const isQuoted = typeof value === 'string' && typeof restored === 'string' && restored.includes(value);
    return isQuoted && isBlank(getField(baseline.values, path)) && masker.isSecretValue(value);
  });
}

async function latestWith(planner: Planner, ref: ObjectRef, field: Path): Promise<Revision> {
  const { history, namespace, label } = planner.release;
  for (const { number, status } of history.slice(0, -1).reverse()) {
    if (status !== 'superseded') continue;
    const revision = await planner.revision(number);
    const object = objectIn(await revision.objects(), ref, namespace);
    if (getField(object?.body, field) !== undefined) return revision;
  }
  throw new KedgeError('not-found', `No earlier revision of ${label} has ${planner.name(ref)} ${formatPath(field)}.`, {
    hint: 'See what each revision set with blame.',
  });
}
