import { z } from 'zod';
import { listOf } from '../../base/words.js';
import { fieldOwnersOf } from '../../model/field-ownership/managed-fields.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { assertFieldExists, copyField } from '../../model/manifest/fields.js';
import { storedPath, withStoredData } from '../../model/manifest/secret-data.js';
import { fieldParameter, objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { offerToFinish } from './edits/offer-to-finish.js';

export const applyField = defineAction({
  name: 'apply-field',
  summary:
    'Gives one field or list item of a live object the form that the newest revision, which failed, has. If that has none, the field is removed.',
  parameters: z.strictObject({ object: objectParameter, field: fieldParameter }),
  whenUndone:
    'This brings the incident back: the hand-set field clashes with the chart again, so the next upgrade fails.',
  async plan({ object, field: typed }, planner) {
    const failed = await planner.followFailed();
    const subject = await planner.recordedObject(object);
    const live = planner.writable(subject);
    const name = planner.name(subject.ref);
    const [field, wanted] = [storedPath(subject.ref.kind, typed), withStoredData(subject.recorded!.body)];
    assertFieldExists(field, [live, wanted], name);
    if (!(await planner.update(subject, [copyField(wanted, live, field)], { transfer: [field] })))
      return planner.warn(`${name} ${formatPath(field)} is already as revision ${failed.number} has it.`);
    const writers = fieldOwnersOf(live, field)
      .map(({ entry }) => entry.manager)
      .filter((manager) => manager !== planner.helm?.manager);
    if (writers.length > 0)
      planner.warn(
        `This replaces what ${listOf(writers)} set. If that value is still needed, put it in the chart's values first.`,
      );
    offerToFinish(planner, failed);
  },
});
