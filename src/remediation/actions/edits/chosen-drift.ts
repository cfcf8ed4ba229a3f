import { z } from 'zod';
import { driftAt, type FieldDrift, isAt } from '../../../analysis/drift/drift-at.js';
import { type DriftFix, fingerprintOf, whyNot } from '../../../analysis/drift/drift-remedies.js';
import { nameDrift } from '../../../analysis/drift/drift-report.js';
import { placesOf, whyNotWhole } from '../../../analysis/drift/drifted-field.js';
import { refusal } from '../../../base/errors.js';
import { commandLine } from '../../../base/words.js';
import { parsePath, type Path } from '../../../model/manifest/field-path.js';
import { assertFieldExists } from '../../../model/manifest/fields.js';
import { storedPath, withStoredData } from '../../../model/manifest/secret-data.js';
import {
  driftChoiceShape,
  type DriftPlace,
  formatPlace,
  readDriftChoice,
  readPlaces,
} from '../../engine/drift-choice.js';
import type { Planner } from '../../engine/plan/planner.js';
import type { TargetObject } from '../../engine/target-reader.js';
import { assertDecided } from './drift-edits.js';

export const driftParameters = z
  .strictObject({
    ...driftChoiceShape,
    all: z.boolean().default(false).describe("Without `object` and `field`, take all of the release's drift."),
    expect: z
      .string()
      .optional()
      .describe("Refuses unless the release's drift is still what a finding with this fingerprint listed."),
  })
  .transform(({ all, expect, ...typed }, context) => ({ choice: readDriftChoice(typed, all, context), expect }));

/** What a fix takes of one object. */
export interface ChosenDrift {
  subject: TargetObject;
  drifts: FieldDrift[];
  /** What was named of it. `[]` is the whole object. */
  named: Path[];
  /** Of a drift that is wider than this field, only the field is taken. */
  field?: Path;
}

export async function chooseDrift(
  fix: DriftFix,
  { choice, expect }: z.output<typeof driftParameters>,
  planner: Planner,
): Promise<ChosenDrift[]> {
  if (expect !== undefined && choice.scope !== 'release')
    throw refusal('expect= is for a whole release.', 'Leave it out, or leave out object= and field=.');
  if (choice.scope === 'object')
    return [await chooseIn(await planner.recordedObject(choice.object), choice.field, planner)];
  const places = choice.scope === 'listed' ? choice.places : await placesInRelease(fix, expect, planner);
  const chosen: ChosenDrift[] = [];
  for (const { subject, paths } of await readPlaces(places, planner))
    chosen.push(await chooseExactly(subject, paths, planner));
  return chosen.filter(({ named }) => named.length > 0);
}

/** All drift at or around `typed`, or all of the object's. */
async function chooseIn(subject: TargetObject, typed: Path | undefined, planner: Planner): Promise<ChosenDrift> {
  const { ref, live } = subject;
  const field = typed && storedPath(ref.kind, typed);
  const chosen = { subject, named: [field ?? []], field };
  if (!live) return { ...chosen, drifts: [] };
  const recorded = withStoredData(subject.recorded!.body);
  if (field) assertFieldExists(field, [recorded, live], planner.name(ref));
  const drifts = driftAt(await planner.driftOf(subject), field, [live, recorded]);
  assertDecided(planner.name(ref), drifts, field);
  return { ...chosen, drifts };
}

/** The drifts of these very paths. One may lie within another, as a variable does in a reordered list, and is not taken with it. */
async function chooseExactly(subject: TargetObject, typed: (Path | null)[], planner: Planner): Promise<ChosenDrift> {
  const { ref, live } = subject;
  const object = planner.name(ref);
  if (!live) return { subject, drifts: [], named: typed.map((path) => path ?? []) };
  const bodies = [live, withStoredData(subject.recorded!.body)];
  const all = await planner.driftOf(subject);
  const taken = new Set<FieldDrift>();
  for (const path of typed.map((each) => each && storedPath(ref.kind, each))) {
    const near = driftAt(all, path ?? undefined, bodies);
    const exact = near.filter((drift) => path && isAt(drift, path, bodies));
    const others = near
      .filter(({ ignored }) => !ignored)
      .map((drift) => `field=${formatPlace({ object, path: drift.path })}`);
    if (exact.length === 0 && others.length > 0)
      throw refusal(
        `drift does not list ${formatPlace({ object, path })}.`,
        `Name each field as it does: ${commandLine(others)}`,
      );
    if (exact.length === 0) planner.warn(`This leaves out ${formatPlace({ object, path })}: drift does not list it.`);
    for (const drift of exact) taken.add(drift);
  }
  const drifts = all.filter((drift): drift is FieldDrift => taken.has(drift as FieldDrift));
  return { subject, drifts, named: drifts.map(({ path }) => path) };
}

/** What `drift` lists now, but for what this fix cannot end. */
async function placesInRelease(fix: DriftFix, expect: string | undefined, planner: Planner): Promise<DriftPlace[]> {
  const { label, address } = planner.release;
  const scan = await planner.scan();
  const unknown = whyNotWhole(scan);
  if (unknown)
    throw refusal(
      `Kedge cannot take all of ${label}. ${unknown}`,
      `Name what you mean with object= or field=. To see what differs, run: drift ${address}`,
    );
  const places = placesOf(scan);
  if (places.length === 0) planner.warn(`${label} already matches the record.`);
  const taken = places.filter((place) => {
    const reason = whyNot(fix, place);
    if (reason) planner.warn(`This leaves out ${nameDrift(place)}: ${reason}.`);
    return !reason;
  });
  if (expect !== undefined && taken.length > 0 && expect !== fingerprintOf(taken.map(nameDrift)))
    throw refusal(
      `The drift of ${label} has changed since this fix was offered, so "all" would now mean other fields.`,
      `To see them, run: drift ${address}`,
    );
  return taken.map(({ object, path }) => ({ object, path: path === null ? null : parsePath(path) }));
}
