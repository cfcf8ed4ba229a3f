import { latestRecords } from '../../../analysis/explain/observation/observer.js';
import { makeupOf, rollbackBetween } from '../../../analysis/repairs/record-repairs.js';
import { fieldsBetween, isTemporary, type RepairedField } from '../../../analysis/repairs/repair.js';
import { sourceChangeFor } from '../../../analysis/repairs/source-change.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import type { SourceChange } from '../../../model/finding/source-change.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { getField } from '../../../model/manifest/fields.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { maskerFor, type ParsedRevision, parseRevision } from '../../../sources/helm/revision.js';
import { type Plan, rollsBack } from '../plan.js';
import type { Planner } from './planner.js';

/** What the release's source must get, or its next deploy undoes this plan. No digest covers it. */
export async function planSourceChange(plan: Plan, planner: Planner): Promise<SourceChange | undefined> {
  const { target, deployer, masker, draft } = planner;
  const release = target.release ?? target.declared;
  if (!release || !deployer || plan.undoes) return undefined;
  const baseline = target.release && (draft ?? planner.overrides[0]) && (await planner.baseline());
  const edited = baseline && draft?.copies === baseline.number && !rollsBack(plan);
  const fields = [
    ...(edited ? fieldsBetween(await baseline.objects(), await draft.objects(), release.namespace) : []),
    ...(await overriddenFields(planner)),
  ];
  if (fields.length === 0 && !rollsBack(plan)) return undefined;

  const history = target.release ? await readHistory(planner) : [];
  const seen = { release, deployer, masker, baseline, history, objects: planner.objects, drift: [] };
  if (!rollsBack(plan)) return sourceChangeFor({ fields }, seen);
  const [from, to] = [plan.newest!.number, plan.revision!.copies].map((each) =>
    makeupOf(history, each, release.namespace),
  );
  return from && to && sourceChangeFor(rollbackBetween(from, to, release.namespace), seen, plan.newest!.number);
}

/** As they are after the plan, since a later step or stage may have put one back. */
async function overriddenFields(planner: Planner): Promise<RepairedField[]> {
  const fields = new Map<string, RepairedField>();
  for (const { ref, path } of planner.overrides) {
    const { recorded, live } = await planner.read(ref);
    if (!recorded) continue;
    const [before, after] = [withStoredData(recorded.body), live].map((body) => getField(body, path));
    for (const { change, ...field } of diffFields(before, after, path))
      fields.set(JSON.stringify([ref, field.path]), { object: recorded.ref, ...field });
  }
  return [...fields.values()].filter((field) => !isTemporary(field));
}

/** A revision that cannot be read only tells less of the values. */
async function readHistory({ release, draft, masker }: Planner): Promise<ParsedRevision[]> {
  const latest = latestRecords(release);
  const refs = release.history.filter((ref) => latest.includes(ref) || ref.number === draft?.copies);
  const history: ParsedRevision[] = [];
  for (const revision of await Promise.all(refs.map((ref) => attempt(release.revision(ref))))) {
    const parsed = await parseRevision(revision, history.at(-1));
    if (!(parsed instanceof KedgeError)) history.push(parsed);
  }
  await attempt(
    maskerFor(
      history.map(({ revision }) => revision),
      masker,
    ),
  );
  return history;
}
