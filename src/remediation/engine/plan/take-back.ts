import { listOf } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { formatPath, lastKey } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { type JsonObject, same } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { nameReconciler, type Reconciler } from '../../../model/release/reconciler.js';
import { syncedBodyOf } from '../../../sources/argocd/synced-objects.js';
import { readParent } from '../../../sources/releases/parents.js';
import { reconcilerFrom } from '../../../sources/releases/reconcilers.js';
import type { FieldWrite } from '../field-writes.js';
import type { Deletion, Update } from '../plan.js';
import type { TargetObject } from '../target-reader.js';
import type { Planner } from './planner.js';

const GITOPS_MANAGER = /^(argocd|helm-controller$|kustomize-controller$)/;

/** Says of each change when the controller that keeps the object, or a parent of that, will take it back. */
export async function warnOfTakeBack(planner: Planner): Promise<void> {
  const own = planner.reconciler && (await afterPlan(planner, planner.reconciler));
  if (!own && !planner.target.object) return;
  for (const write of planner.writes) {
    if (write.verb !== 'update' && write.verb !== 'delete') continue;
    const subject = await planner.readUnchanged(write.ref);
    const parent = subject.live && !subject.recorded ? await readParent(planner.cluster, subject.live) : undefined;
    const keeper = subject.recorded ? own : parent?.reconciler;
    const name = planner.name(write.ref);
    if (keeper && subject.live) planner.warn(describeKeeping(write, subject, keeper, name));
    else if (parent)
      planner.warn(
        `${parent.tool} applies ${name} through ${parent.name}, which Kedge could not read. It may undo this change at any time.`,
      );
  }
}

/** The plan itself may pause it. */
async function afterPlan(planner: Planner, reconciler: Reconciler): Promise<Reconciler> {
  const isWritten = planner.writes.some((write) => write.verb === 'update' && planner.isReconciler(write.ref));
  return isWritten ? reconcilerFrom((await planner.read(refOf(reconciler.object))).live!) : reconciler;
}

/** `name` is that of the written object. */
function describeKeeping(write: Update | Deletion, subject: TargetObject, keeper: Reconciler, name: string): string {
  const { tool, deploy, pausedBy } = keeper;
  const who = `${tool}, through ${nameReconciler(keeper)},`;
  const written = write.verb === 'update' ? write.fields : [];
  const contested = written.filter((field) => isContested(field, subject, keeper) !== false);
  if (write.verb === 'update' && contested.length === 0)
    return `${who} applies ${name}. It leaves this change alone, unless Git changes the same fields.`;
  const isWatched = write.verb === 'delete' || contested.some((field) => !isOverlooked(field, subject, keeper));
  const selfHeal = isWatched ? keeper.selfHeal : undefined;
  const fields = listOf(
    contested.map(({ path }) => formatPath(path)),
    3,
  );
  const what = write.verb === 'delete' ? `creates ${name} again` : `reverts ${fields} of ${name}`;
  const when = selfHeal ?? `at its next ${deploy}`;
  const isCertain = write.verb === 'delete' || contested.some((field) => isContested(field, subject, keeper));
  const proviso = isCertain ? '' : ', if Git sets that';
  if (pausedBy)
    return `${who} is paused. Once it is unpaused, it ${what}${selfHeal ? '' : ` ${when}`}${proviso || ', unless Git has the change by then'}.`;
  const mayPause = selfHeal && (keeper.object.kind === 'HelmRelease' || keeper.object.kind === 'Application');
  return `${who} ${what} ${when}${proviso}. To make it last, change it in Git${mayPause ? ', or first run pause on that release' : ''}.`;
}

function isOverlooked({ path }: FieldWrite, { ref, live }: TargetObject, keeper: Reconciler): boolean {
  return keeper.ignores({ object: ref, path, manager: 'kedge', bodies: [live] }) !== undefined;
}

/** Whether the keeper asks for another value than the one that is written. Undefined where the cluster does not show that. */
function isContested(field: FieldWrite, subject: TargetObject, keeper: Reconciler): boolean | undefined {
  const { path, before, after } = field;
  if (same(before, after) || lastKey(path).startsWith('kedge/')) return false;
  if (keeper.object.kind === 'ApplicationSet') return path[0] === 'spec' && !isOverlooked(field, subject, keeper);
  const wanted = wantedBody(subject, keeper);
  if (wanted) return getField(wanted, path) !== undefined && !same(getField(wanted, path), after);
  if (before === undefined) return false;
  // An earlier edit takes a field from the controller, which asks for it all the same.
  return fieldOwnersOf(subject.live!, path).some(({ entry }) => GITOPS_MANAGER.test(entry.manager)) || undefined;
}

function wantedBody({ live, recorded }: TargetObject, { tool }: Reconciler): JsonObject | undefined {
  const body = tool === 'Argo CD' ? syncedBodyOf(live!) : recorded?.body;
  return typeof body === 'object' ? withStoredData(body) : undefined;
}
