import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { parseManifestAsync } from '../../../model/manifest/documents.js';
import { changeKind, diffFields } from '../../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { type Json, type JsonObject, objectAt, same, textAt, type Value } from '../../../model/manifest/json.js';
import { diffObjects } from '../../../model/manifest/object-diff.js';
import { HIDDEN } from '../../../model/masking/free-texts.js';
import type { ShownChange, ShownPlan, ShownStep } from '../../../model/run/run.js';
import { objectStepTitle } from '../../../model/run/step-title.js';
import { isRbac } from '../../../platform/kube/access.js';
import { describeCheck } from '../check.js';
import { digestOf, isPodWait, type NewRevision, type Plan, type PodWait, type Update, type Write } from '../plan.js';
import type { Planner } from './planner.js';
import { podEffectOf } from './pod-effect.js';

const APPROVING_UNSEEN =
  'You cannot read all that this plan writes, since hideFreeText is set for this environment. To read it, run the same command in a terminal with --dry-run.';
const plainStep = { object: null, changes: [], notes: [], restartsPods: false, irreversible: false };

/** The only way from a plan to anything that is stored outside the cluster or shown. Steps are in the order of execution. */
export async function showPlan(plan: Plan, planner: Planner): Promise<ShownPlan> {
  const { masker } = planner;
  const steps = plan.revision ? [await showRevision(plan.revision, planner)] : [];
  for (const write of plan.writes) steps.push(await showWrite(write, plan, planner));
  const isPartlyHidden = masker.hidesFreeText && JSON.stringify(steps).includes(HIDDEN.slice(0, -1));
  return {
    digest: digestOf(plan),
    revision: plan.newest?.number ?? null,
    newRevision: plan.revision?.number ?? null,
    steps,
    checks: plan.checks.map((call) => describeCheck(planner, call)),
    warnings: [
      ...planner.warnings.map((warning) => masker.sentence(warning)),
      ...(isPartlyHidden ? [APPROVING_UNSEEN] : []),
    ],
    next: planner.nextSteps.map((step) => ({ ...step, text: masker.sentence(step.text) })),
    privileged: plan.writes.some((write) => 'ref' in write && (write.ref.namespace === undefined || isRbac(write.ref))),
  };
}

function showChange(
  { masker }: Planner,
  kind: string,
  field: { path: Path; before?: Json; after?: Json },
  root: Value,
): ShownChange {
  const [before, after] = masker.pair(kind, field.path, field.before, field.after, root);
  const change = same(field.before, field.after) ? 'unchanged' : changeKind(field.before, field.after);
  return { path: formatPath(field.path), change, before, after };
}

async function showRevision({ number, copies, record, previous }: NewRevision, planner: Planner): Promise<ShownStep> {
  const [old, fresh] = [previous.record, record].map((json) => JSON.parse(json) as JsonObject);
  const before = await parseManifestAsync(textAt(old, 'manifest') ?? '', `The manifest of revision ${previous.number}`);
  const after = await parseManifestAsync(textAt(fresh, 'manifest') ?? '', 'The new manifest', before);
  planner.masker.learnObjects(after.map(({ body }) => body)).learnValues(objectAt(fresh, 'config'));
  const inManifest = (await diffObjects(before, after, planner.release.namespace)).flatMap(
    (difference): ShownChange[] => {
      const { ref, body } = (difference.after ?? difference.before)!;
      const object = planner.name(ref);
      if (difference.change === 'added' || difference.change === 'removed')
        return [{ object, path: null, change: difference.change }];
      return difference.fields.map((field) => ({ object, ...showChange(planner, ref.kind, field, body) }));
    },
  );
  const inSection = (object: string, pick: (record: Value) => JsonObject): ShownChange[] =>
    diffFields(pick(old), pick(fresh)).map((field) => ({ object, ...showChange(planner, '', field, pick(fresh)) }));
  return {
    ...plainStep,
    verb: 'record',
    title: `Write revision ${number}, a copy of revision ${copies}`,
    changes: [
      ...inSection('chart', (side) => ({ version: textAt(side, 'chart', 'metadata', 'version') })),
      ...inManifest,
      ...inSection('values', (side) => objectAt(side, 'config')),
    ],
    notes: copies === previous.number ? [] : [`The changes are those from revision ${previous.number}.`],
  };
}

async function showWrite(write: Write, { newest }: Plan, planner: Planner): Promise<ShownStep> {
  const step = { ...plainStep, verb: write.verb };
  if (isPodWait(write)) return showPodWait(write, planner);
  if (write.verb === 'wait')
    return { ...step, title: `Wait up to ${write.timeoutMs / 1000} s until ${describeCheck(planner, write)}` };
  if (write.verb === 'status') {
    const changes: ShownChange[] = [{ path: 'status', change: 'changed', before: write.from, after: write.to }];
    return { ...step, title: `Mark revision ${newest?.number} as ${write.to}`, changes };
  }
  const object = planner.name(write.ref);
  if (write.verb === 'delete')
    return { ...step, object, title: objectStepTitle('delete', object, []), irreversible: true };
  if (write.verb === 'request') {
    // What it clears is only the controller's account of its last attempt.
    const changes = write.edits.flatMap(({ path, value }) =>
      value === undefined ? [] : showChange(planner, write.ref.kind, { path, after: value }, undefined),
    );
    return { ...step, object, title: objectStepTitle('request', object, []), changes, irreversible: true };
  }
  if (write.verb === 'create') {
    const after = planner.masker.field(write.body, []);
    return {
      ...step,
      object,
      title: objectStepTitle('create', object, []),
      changes: [{ path: null, change: 'added', after }],
      irreversible: write.oneWay === true,
    };
  }
  if (write.verb === 'recreate') {
    const after = planner.masker.field(write.body, []);
    const changes: ShownChange[] = [{ path: null, change: 'added', after }];
    return { ...step, object, title: objectStepTitle('recreate', object, []), changes, irreversible: true };
  }
  const { live } = await planner.read(write.ref);
  const changes = write.fields.map((field) => showChange(planner, write.ref.kind, field, live));
  const { restarts, note } = podEffectOf(write, live ?? {});
  return {
    ...step,
    object,
    title: objectStepTitle('update', object, changes),
    changes,
    notes: [...(note ? [note] : []), ...describeTransfer(write)],
    irreversible: write.oneWay === true,
    restartsPods: restarts,
  };
}

function showPodWait({ workloads, ofRelease, timeoutMs, ifNotReady }: PodWait, planner: Planner): ShownStep {
  const otherwise =
    ifNotReady === 'revert'
      ? 'If the run breaks pods that were ready, Kedge reverts it.'
      : 'If they do not become ready, the changes so far stay, and Kedge says why.';
  return {
    ...plainStep,
    verb: 'wait',
    title: `Wait up to ${timeoutMs / 1000} s for the pods of ${ofRelease ? 'the release' : listOf(workloads.map((ref) => planner.name(ref)))}`,
    notes: [otherwise],
  };
}

function describeTransfer({ claims: { before, after } }: Update): string[] {
  const [old, fresh] = [before, after].map((owners) =>
    unique(owners.filter(({ members }) => members.length > 0).map(({ entry }) => entry.manager)),
  );
  const size = (owners: typeof before, manager: string): number =>
    owners.flatMap(({ entry, members }) => (entry.manager === manager ? members : [])).length;
  const losers = old!.filter((manager) => size(after, manager) < size(before, manager));
  const winners = fresh!.filter((manager) => size(after, manager) > size(before, manager));
  return losers.length > 0 && winners.length > 0
    ? [`Field ownership passes from ${listOf(losers)} to ${listOf(winners)}.`]
    : [];
}
