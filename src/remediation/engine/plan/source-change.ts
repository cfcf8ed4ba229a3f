import { attempt, KedgeError } from '../../../base/errors.js';
import { fieldsBetween, isTemporary, type Repair, type RepairedField } from '../../../analysis/repairs/repair.js';
import { makeupOf } from '../../../analysis/repairs/record-repairs.js';
import { sourceChangeFor } from '../../../analysis/repairs/source-change.js';
import type { SourceChange } from '../../../model/finding/source-change.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { getField } from '../../../model/manifest/fields.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { maskerFor, type ParsedRevision, parseRevision } from '../../../sources/helm/revision.js';
import { type Plan, rollsBack } from '../plan.js';
import type { Planner } from './planner.js';

/** As many as Helm keeps by default. */
const REVISIONS_READ = 10;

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
  const seen = { release, deployer, masker, baseline, history, objects: planner.objects };
  if (!rollsBack(plan)) return sourceChangeFor({ fields }, seen);
  return sourceChangeFor(rollbackIn(history, plan, release.namespace), seen, plan.newest!.number);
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

function rollbackIn(
  history: readonly ParsedRevision[],
  plan: Plan,
  home: string,
): Pick<Repair, 'fields' | 'returnsTo'> {
  const [source, returnsTo] = [plan.newest!.number, plan.revision!.copies].map(
    (number) => makeupOf(history, number, home)?.source,
  );
  return { fields: source && returnsTo ? fieldsBetween(source.objects, returnsTo.objects, home) : [], returnsTo };
}

/** A revision that cannot be read only tells less of the values. */
async function readHistory({ release, draft, masker }: Planner): Promise<ParsedRevision[]> {
  const refs = release.history.filter(
    (ref, index, { length }) =>
      index >= length - REVISIONS_READ || ref === release.baseline || ref.number === draft?.copies,
  );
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
