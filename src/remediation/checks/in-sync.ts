import { z } from 'zod';
import { driftAt } from '../../analysis/drift/drift-at.js';
import { listOf } from '../../base/words.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { covers } from '../../model/manifest/fields.js';
import { storedPath } from '../../model/manifest/secret-data.js';
import { defineCheck } from '../engine/check.js';
import { fieldParameter, objectParameter } from '../engine/parameters.js';

export const inSync = defineCheck({
  name: 'in-sync',
  summary: "`drift` finds nothing in one of the release's objects, or in one field of it.",
  parameters: z.strictObject({ object: objectParameter, field: fieldParameter.optional() }),
  describe: ({ field }, object) => `${object}${field ? ` ${formatPath(field)}` : ''} matches the record`,
  async findProblem({ object, field: typed }, reader) {
    const subject = await reader.object(object);
    const { ref, live } = subject;
    if (!live) return `${reader.name(ref)} is not in the cluster`;
    const field = typed && storedPath(ref.kind, typed);
    const bodies = [live, subject.recorded!.body];
    const drifts = driftAt(await reader.driftOf(subject), field, bodies).filter(
      ({ path, ignored, reordered }) => !ignored && !(reordered && field && !covers(field, path, ...bodies)),
    );
    if (drifts.length === 0) return undefined;
    const places = drifts.map(
      ({ path, undecided }) =>
        `${formatPath(path)}${undecided ? ' (Kedge could not read whether an autoscaler set it)' : ''}`,
    );
    return `${reader.name(ref)} differs from the record in ${listOf(places)}`;
  },
});
