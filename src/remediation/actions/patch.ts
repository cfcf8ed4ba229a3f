import { z } from 'zod';
import { KedgeError, refusal } from '../../base/errors.js';
import { formatPath, isSelector, startsWith } from '../../model/manifest/field-path.js';
import { assertFieldExists, getField } from '../../model/manifest/fields.js';
import { same } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { formatValue } from '../../model/manifest/show.js';
import { fieldParameter, objectParameter, valueParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { AWAITS_DRIVER, CLAIM_SIZE } from './edits/claim-edits.js';

export const patch = defineAction({
  name: 'patch',
  summary:
    "Sets or removes one field of a live object. On a release's object that is drift until the chart has the same value.",
  parameters: z
    .strictObject({
      object: objectParameter.optional().describe("Default: the runbook's target, if that is an object."),
      field: fieldParameter,
      value: valueParameter.optional().describe('The new value.'),
      remove: z.boolean().default(false).describe('In place of `value`.'),
      expect: valueParameter.optional().describe('Refuses unless the field holds this now.'),
    })
    .refine(({ value, remove }) => (value === undefined) === remove, 'needs either value or remove: true'),
  fieldValues: ['value', 'expect'],
  async plan({ object, field, value, expect }, planner) {
    const subject = await planner.object(object);
    const { ref, live, shape, recorded, owners } = subject;
    const name = `${planner.name(ref)} ${formatPath(field)}`;
    if (ref.kind === 'Secret' && field[0] === 'stringData')
      throw new KedgeError('usage', 'The server stores no stringData.', { hint: 'Patch data, in base64.' });
    for (const literal of [value, expect]) if (literal !== undefined) planner.literal(subject, field, literal);
    if (live) {
      // A misspelt container must not become a new one. Only an env entry is complete with one field.
      const lastItem = field.findLastIndex(
        (segment, depth) =>
          typeof segment !== 'string' &&
          !(isSelector(segment) && (field[depth - 1] === 'env' || depth === field.length - 1)),
      );
      assertFieldExists(field.slice(0, lastItem + 1), [live], planner.name(ref));
      if (expect !== undefined && !same(getField(live, field), expect)) {
        const found = formatValue(planner.masker.field(live, field));
        throw refusal(
          `${name} is ${found}, which is not what this runbook expects.`,
          'Find out who changed it before you go on.',
        );
      }
    }
    field.reduce((parent, segment) => {
      if (typeof segment !== 'string') return parent.item;
      if (parent.prunes(segment))
        throw new KedgeError('not-found', `The schema of ${ref.kind} has no field ${formatPath(field)}.`, {
          hint: 'Check it with kubectl explain.',
        });
      return parent.field(segment);
    }, shape);
    const changes = !same(getField(live, field), value) || !live;
    const grows =
      !!owners && ref.kind === 'PersistentVolumeClaim' && startsWith(CLAIM_SIZE, field) && field[1] === 'resources';
    const options = { override: true, ...(grows && { oneWay: true as const }) };
    if (!changes || !(await planner.update(subject, [{ path: field, value }], options)))
      return planner.warn(`${name} already has that value.`);
    const owner = owners?.at(-1);
    if (owner)
      planner.warn(
        `This changes only ${planner.name(ref)}. Any ${ref.kind} that ${planner.name(refOf(owner))} makes later follows its template.`,
      );
    if (grows) planner.next(AWAITS_DRIVER);
    if (recorded && !planner.reconciler)
      planner.warn(`${name} will differ from the record, and the next helm upgrade may revert it.`);
  },
});
