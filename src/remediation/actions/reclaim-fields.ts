import { z } from 'zod';
import { unique, uniqueBy } from '../../base/collections.js';
import { hasCode, type KedgeError, refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import {
  type ContestedField,
  findContested,
  ownersBesidesHelm,
  pathOfFieldKey,
} from '../../model/field-ownership/contested-fields.js';
import { keysOf } from '../../model/field-ownership/ownership-change.js';
import { transferToHelm } from '../../model/field-ownership/transfer-to-helm.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { assertFieldExists, covers, getField } from '../../model/manifest/fields.js';
import { type JsonObject, same, type Value } from '../../model/manifest/json.js';
import { objectIn } from '../../model/manifest/object-ref.js';
import { storedPath, withStoredData } from '../../model/manifest/secret-data.js';
import { formatValue } from '../../model/manifest/show.js';
import { lackingMarks } from '../../model/release/marks.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import { fieldParameter, objectParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import type { TargetObject } from '../engine/target-reader.js';
import { defineAction } from './action.js';
import { finishRemedy } from './edits/ways-on.js';

export const reclaimFields = defineAction({
  name: 'reclaim-fields',
  summary:
    "Makes Helm the only owner of an object's chart fields, so that a server-side upgrade meets no conflict. No value changes. A field that a controller owns stays with it, unless `field` names it.",
  parameters: z.strictObject({ object: objectParameter, field: fieldParameter.optional() }),
  whenUndone:
    'This brings the incident back: a server-side upgrade that changes these fields fails on a conflict again.',
  async plan({ object, field: typed }, planner) {
    const { release } = planner;
    if (!planner.helm!.serverSide) {
      const reason = `${release.label} is upgraded client-side, where field ownership blocks nothing.`;
      throw refusal(reason, 'Run explain to see what does block it, or drift for hand edits.');
    }
    const subject = await findSubject(object, planner);
    const { ref, shape, live } = subject;
    const name = planner.name(ref);
    if (!live) throw refusal(`${name} is not in the cluster, so nobody owns its fields.`, 'Upgrade, or run reapply.');
    const field = typed && storedPath(ref.kind, typed);
    if (field) assertFieldExists(field, [live], name);

    const charts = await chartsOf(subject, planner);
    const others = ownersBesidesHelm(live, release.newest.modifiedAt);
    // A named field may be one that only the next chart sets.
    const found = (field ? [live] : charts).flatMap((body) => findContested(body, live, shape, others));
    const contested = uniqueBy(found, ({ path }) => formatPath(path));
    const wanted = contested.filter(({ path, isRoutine }) =>
      field ? covers(field, path, live) || covers(path, field, live) : !isRoutine,
    );
    if (wanted.length === 0) throw nothingToReclaim(name, field, contested);

    const paths = wanted.map(({ path }) => path);
    const names = new Set(paths.map(formatPath));
    const members = others
      .flatMap((owned) => owned.members)
      .filter((key) => names.has(formatPath(pathOfFieldKey(keysOf(key), live) ?? [])));
    const ownership = transferToHelm(planner.helm!, { ref, live }, planner.plannedAt, unique(members));
    await planner.update(subject, [], { transfer: paths, ownership });
    for (const each of wanted) warnOfLoss(planner, subject, each, charts);
    const left = field ? [] : contested.filter(({ isRoutine, conflicts }) => isRoutine && conflicts);
    if (left.length > 0)
      planner.next(`${describeRoutine(left)} The upgrade still fails until the chart leaves it out.`);
    else if (release.newest.status === 'failed')
      planner.next(
        `Revision ${release.newest.number} stays failed, and this applies none of its changes. Run the upgrade again.`,
        ...(await finishRemedy(planner)),
      );
  },
});

/** The object may have joined the release only with the upgrade that failed, or be about to. */
async function findSubject(text: string, planner: Planner): Promise<TargetObject> {
  try {
    return await planner.recordedObject(text);
  } catch (error) {
    if (!hasCode(error, 'not-found')) throw error;
    const subject = await planner.read(await resolveObject(planner.cluster, planner.release.namespace, text));
    if (!subject.live) throw error;
    if (lackingMarks(subject.live, planner.release).length === 0) return subject;
    throw refusal(`${planner.name(subject.ref)} is not part of ${planner.release.label}.`, 'Run adopt-object for it.');
  }
}

/** The object in the deployed revision, then in a failed one after it, which is what a retry applies. */
async function chartsOf({ ref, recorded }: TargetObject, planner: Planner): Promise<JsonObject[]> {
  const { newest, namespace } = planner.release;
  const failed = newest.status === 'failed' ? await (await planner.revision(newest.number)).objects() : [];
  const attempted = objectIn(failed, ref, namespace);
  return [recorded, attempted].flatMap((object) => (object ? [object.body] : []));
}

function nothingToReclaim(name: string, field: Path | undefined, contested: ContestedField[]): KedgeError {
  if (!field && contested.length > 0) {
    const instead = 'Take the field out of the chart. To give it to Helm anyway, name it with field=.';
    return refusal(describeRoutine(contested), instead);
  }
  return refusal(
    `No other manager owns ${field ? formatPath(field) : 'a chart field'} of ${name}.`,
    `Run the upgrade again.${field ? '' : ' For a field that only the next chart sets, name it with field=.'}`,
  );
}

function describeRoutine(fields: ContestedField[]): string {
  const managers = listOf(unique(fields.flatMap((field) => field.managers)));
  return `A controller, ${managers}, owns ${listOf(fields.map(({ path }) => formatPath(path)))}, and would take it back.`;
}

function warnOfLoss(planner: Planner, { ref, live }: TargetObject, field: ContestedField, charts: JsonObject[]): void {
  const { path } = field;
  if (field.isRoutine) planner.warn(describeRoutine([field]));
  const next = getField(withStoredData(charts.at(-1) ?? {}), path);
  if (same(next, field.live)) return;
  const [held, coming] = planner.masker
    .pair(ref.kind, path, field.live, next, live)
    .map((value: Value) => formatValue(value));
  const fate =
    next === undefined
      ? 'removes it, unless the chart sets it'
      : `replaces it with the chart's value, which was last ${coming}`;
  planner.warn(
    `${formatPath(path)} stays ${held}, as ${listOf(field.managers)} set it, until the next upgrade ${fate}. To keep it, put it in the chart's values first.`,
  );
}
