import { z } from 'zod';
import { driftAt, type FieldDrift, isAt } from '../../analysis/drift/drift-at.js';
import { type DriftFix, driftFixes, whyNot } from '../../analysis/drift/drift-remedies.js';
import { allInOrder } from '../../base/errors.js';
import { count, listOf } from '../../base/words.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { covers, getField } from '../../model/manifest/fields.js';
import { storedPath } from '../../model/manifest/secret-data.js';
import { defineCheck } from '../engine/check.js';
import { driftChoiceShape, formatPlace, readDriftChoice, readPlaces } from '../engine/drift-choice.js';
import type { TargetObject, TargetReader } from '../engine/target-reader.js';

export const inSync = defineCheck({
  name: 'in-sync',
  summary: "`drift` finds nothing in some fields, in one of the release's objects, or in all of them.",
  parameters: z
    .strictObject({
      ...driftChoiceShape,
      allAfter: z
        .enum(driftFixes)
        .optional()
        .describe(
          'Without `object` and `field`, check the whole release, except for drift that this action cannot fix.',
        ),
    })
    .transform(({ allAfter, ...typed }, context) => ({
      choice: readDriftChoice(typed, !!allAfter, context),
      allAfter,
    })),
  describe({ choice, allAfter }) {
    if (choice.scope === 'release') return `the release has no drift left that ${allAfter} can fix`;
    const places = choice.scope === 'listed' ? choice.places : [{ object: choice.object, path: choice.field ?? null }];
    return places.length > 1
      ? `the ${count(places.length, 'chosen field')} match the record`
      : `${formatPlace(places[0]!)} matches the record`;
  },
  async findProblem({ choice, allAfter }, reader) {
    if (choice.scope === 'object') return problemIn(await reader.object(choice.object), choice.field, reader);
    const checking =
      choice.scope === 'listed'
        ? (await readPlaces(choice.places, reader)).map(({ subject, paths }) => problemAt(subject, paths, reader))
        : (await reader.recordedObjects())
            .filter(({ ref }) => ref.name !== '')
            .map(async ({ ref }) => problemAfter(allAfter!, await reader.read(ref), reader));
    return (await allInOrder(checking)).find(Boolean);
  },
});

async function problemIn(
  subject: TargetObject,
  typed: Path | undefined,
  reader: TargetReader,
): Promise<string | undefined> {
  const { ref, live, recorded } = subject;
  if (!live) return describeMissing(subject, reader);
  const field = typed && storedPath(ref.kind, typed);
  const bodies = [live, recorded!.body];
  const drifts = driftAt(await reader.driftOf(subject), field, bodies).filter(
    ({ path, ignored, reordered }) => !ignored && !(reordered && field && !covers(field, path, ...bodies)),
  );
  return describeDrift(subject, drifts, reader);
}

async function problemAt(
  subject: TargetObject,
  typed: (Path | null)[],
  reader: TargetReader,
): Promise<string | undefined> {
  const { ref, live, recorded } = subject;
  if (!live) return describeMissing(subject, reader);
  const paths = typed.flatMap((path) => (path ? [storedPath(ref.kind, path)] : []));
  const bodies = [live, recorded!.body];
  // What differs within a list's items is listed apart from the list, and may not have been chosen.
  const isChosen = (drift: FieldDrift, path: Path): boolean =>
    Array.isArray(getField(live, path)) ? isAt(drift, path, bodies) : covers(path, drift.path, ...bodies);
  const drifts = driftAt(await reader.driftOf(subject), undefined, []);
  return describeDrift(
    subject,
    drifts.filter((drift) => paths.some((path) => isChosen(drift, path))),
    reader,
  );
}

async function problemAfter(fix: DriftFix, subject: TargetObject, reader: TargetReader): Promise<string | undefined> {
  const left = (await reader.driftOf(subject)).filter(
    ({ path, oneWay, ignored, undecided }) =>
      !ignored && !undecided && !whyNot(fix, { path: path && formatPath(path), oneWay }),
  );
  if (left.some(({ path }) => path === null)) return describeMissing(subject, reader);
  return describeDrift(subject, driftAt(left, undefined, []), reader);
}

function describeMissing({ ref }: TargetObject, reader: TargetReader): string {
  return `${reader.name(ref)} is not in the cluster`;
}

function describeDrift({ ref }: TargetObject, drifts: readonly FieldDrift[], reader: TargetReader): string | undefined {
  if (drifts.length === 0) return undefined;
  const places = drifts.map(
    ({ path, undecided }) =>
      `${formatPath(path)}${undecided ? ' (Kedge could not read whether an autoscaler set it)' : ''}`,
  );
  return `${reader.name(ref)} differs from the record in ${listOf(places)}`;
}
