import { z } from 'zod';
import { formatPath } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { same } from '../../model/manifest/json.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import { formatValue } from '../../model/manifest/show.js';
import { defineCheck } from '../engine/check.js';
import { fieldParameter, objectParameter, valueParameter } from '../engine/parameters.js';

export const field = defineCheck({
  name: 'field',
  summary: 'A live object has this field, and with `equals`, this value. Status fields count too.',
  parameters: z.strictObject({
    object: objectParameter.optional(),
    field: fieldParameter,
    equals: valueParameter.optional(),
  }),
  describe({ field, equals }, object, masker) {
    const kind = parseObject(object).kind.replace(/^secret$/i, 'Secret');
    return `${object} ${formatPath(field)} is ${equals === undefined ? 'set' : formatValue(masker.value(kind, field, equals))}`;
  },
  async findProblem({ object, field, equals }, reader) {
    const { ref, live } = await reader.object(object);
    if (!live) return `${reader.name(ref)} is not in the cluster`;
    const value = getField(live, field);
    if (value === undefined) return `${reader.name(ref)} has no ${formatPath(field)}`;
    return equals === undefined || same(value, equals)
      ? undefined
      : `${reader.name(ref)} ${formatPath(field)} does not hold the expected value`;
  },
});
