import { z } from 'zod';
import { revisionsInPlay, touches, type Transition } from '../../../analysis/drift/transition.js';
import { replacementAdvice } from '../../../analysis/explain/failures/replacement-advice.js';
import { groupBy, unique } from '../../../base/collections.js';
import { hasCode, type KedgeError, refusal } from '../../../base/errors.js';
import { commandLine, listOf } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { helmEntries } from '../../../model/field-ownership/managers.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { fieldsOf } from '../../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { covers, type FieldEdit, getField } from '../../../model/manifest/fields.js';
import { type JsonObject, same, textAt } from '../../../model/manifest/json.js';
import { identityOf } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { isSameRelease, releaseOf, withOwnershipMarks } from '../../../model/release/marks.js';
import { describeImmutable, errorsOfType, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import { type LiveObject, readLive } from '../../../sources/helm/live-objects.js';
import type { Revision } from '../../../sources/helm/revision.js';
import type { Planner } from '../../engine/plan/planner.js';
import type { TargetObject } from '../../engine/target-reader.js';
import { isReplaceable } from './deletable.js';
import { transitionEdits } from './transition-edits.js';

export const skipHooksParameter = z.boolean().default(false).describe('Go ahead although hooks will not run.');

const CREATED_ANEW: Record<string, string> = {
  PersistentVolumeClaim: 'starts empty',
  Service: 'gets new IPs and node ports, except those that the revision pins',
  Job: 'runs',
};

/** Plans the live side of a revision that the planner has copied: updates in place, creations, then deletions. */
export async function applyRevision(planner: Planner, revision: Revision): Promise<void> {
  const { cluster, release } = planner;
  const home = release.namespace;
  const wanted = await readLive(cluster, home, await revision.objects());
  assertServed(planner, revision, wanted);
  const earlier: ManifestObject[] = [];
  for (const { number } of revisionsInPlay(release)) {
    // The newest revision is no witness of what is live when it is the one being finished.
    if (number !== revision.number || number !== release.newest.number)
      earlier.push(...(await (await planner.revision(number)).objects()));
  }
  const versions = groupBy(earlier, ({ ref }) => identityOf(ref, home));
  const staying = new Set<string | undefined>();
  for (const { recorded } of wanted) {
    const identity = identityOf(recorded.ref, home);
    const subject = await planner.read(recorded.ref);
    const { ref, live } = subject;
    staying.add(textAt(live, 'metadata', 'uid'));
    if (live) await update(planner, subject, revision, versions.get(identity) ?? [], wanted);
    else await planner.create(subject);
    if (!live && CREATED_ANEW[ref.kind]) planner.warn(`The new ${planner.name(ref)} ${CREATED_ANEW[ref.kind]}.`);
    versions.delete(identity);
  }
  const dropped = await readLive(cluster, home, [...versions.values()].flat());
  for (const object of dropped.toReversed()) await remove(planner, object, staying);
}

function assertServed(planner: Planner, { number }: Revision, objects: readonly LiveObject[]): void {
  const unserved = objects.filter((object) => object.unserved);
  if (unserved.length === 0) return;
  throw refusal(
    `Revision ${number} has ${listOf(unserved.map(({ ref }) => `${planner.name(ref)} at ${ref.apiVersion}`))}, which the cluster no longer serves. As the deployed revision, it would block every upgrade.`,
    'Choose a later revision, or deploy that version from a chart that uses the current APIs.',
  );
}

async function update(
  planner: Planner,
  subject: TargetObject,
  revision: Revision,
  versions: readonly ManifestObject[],
  neighbours: readonly LiveObject[],
): Promise<void> {
  const name = planner.name(subject.ref);
  const live = subject.live!;
  if (versions.length === 0 && !releaseOf(live)) {
    throw refusal(
      `${name} is in revision ${revision.number}, but the live one was not made by this release.`,
      'If it should belong to the release, run adopt-object first.',
    );
  }
  const asSent = ({ body }: ManifestObject): JsonObject => withOwnershipMarks(withStoredData(body), planner.release);
  const transition = { wanted: asSent(subject.recorded!), earlier: versions.map(asSent), live, shape: subject.shape };
  const edits = transitionEdits(transition).filter((edit) => !resetsAutoscaled(edit, subject, neighbours));
  const transfer = await contestedFields(planner, transition);
  if (edits.length > 0 || transfer.length > 0) {
    await planner.update(subject, edits, { transfer }).catch((error: unknown) => {
      throw (hasCode(error, 'rejected') && immutableRefusal(planner, subject, revision, error)) || error;
    });
  }
  await warnOfHotfixes(planner, subject, transition, edits);
}

/** Helm would drop to one replica when a chart leaves the count to an autoscaler. */
function resetsAutoscaled(
  { path, value }: FieldEdit,
  { ref }: TargetObject,
  neighbours: readonly LiveObject[],
): boolean {
  const scales = ({ recorded: { body } }: LiveObject): boolean =>
    textAt(body, 'spec', 'scaleTargetRef', 'name') === ref.name &&
    (textAt(body, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment') === ref.kind;
  return value === undefined && formatPath(path) === 'spec.replicas' && neighbours.some(scales);
}

/** Fields that someone moved to the revision's value by hand. Their ownership would fail a later server-side upgrade. */
async function contestedFields(planner: Planner, transition: Transition): Promise<Path[]> {
  const { wanted, live } = transition;
  const { newest } = planner.release;
  if ((await planner.revision(newest.number)).applyMethod !== 'ssa') return [];
  const helm = helmEntries(live, newest.modifiedAt);
  return fieldsOf(wanted).filter(
    (path) =>
      touches(transition, path) &&
      same(getField(live, path), getField(wanted, path)) &&
      fieldOwnersOf(live, path).some(({ entry }) => !helm.includes(entry)),
  );
}

function immutableRefusal(
  planner: Planner,
  subject: TargetObject,
  { number }: Revision,
  rejection: KedgeError,
): KedgeError | undefined {
  const { ref } = subject;
  const [error] = errorsOfType(parseHelmErrors(rejection.message), 'immutable-field');
  if (!error) return undefined;
  const isNewest = number === planner.release.newest.number;
  const object = planner.name(ref);
  const recreate = commandLine(['kedge', 'run', 'recreate', planner.release.label, `object=${object}`]);
  const ifMeant =
    isNewest && isReplaceable(subject)
      ? `If the change is intended, re-create it first, then finish the upgrade: ${recreate}`
      : replacementAdvice(ref.kind);
  return refusal(
    `Revision ${number} changes ${describeImmutable(error.fields)} of ${object}, which the server does not allow. This runbook never deletes an object to get past that.`,
    `${isNewest ? 'Run rollback' : 'Choose another revision'}, or deploy a chart that keeps the live value. ${ifMeant}`,
  );
}

async function warnOfHotfixes(
  planner: Planner,
  subject: TargetObject,
  transition: Transition,
  edits: readonly FieldEdit[],
): Promise<void> {
  const { wanted, live } = transition;
  const helm = helmEntries(live, planner.release.newest.modifiedAt).map(({ manager }) => manager);
  const [lost, kept]: [string[], string[]] = [[], []];
  for (const { path, by, ignored } of await planner.driftOf(subject)) {
    if (!path || ignored) continue;
    const isEdited = edits.some((edit) => covers(edit.path, path, wanted, live));
    if (!isEdited) kept.push(formatPath(path));
    else if (by && !helm.includes(by)) lost.push(`${formatPath(path)} (written by ${by})`);
  }
  const name = planner.name(subject.ref);
  if (lost.length > 0) planner.warn(`This overwrites a change to ${name} made outside Helm: ${listOf(unique(lost))}.`);
  if (kept.length > 0) planner.warn(`${name} keeps its drift in ${listOf(kept)}, which the revision does not change.`);
}

async function remove(planner: Planner, object: LiveObject, staying: Set<string | undefined>): Promise<void> {
  const { recorded, unserved } = object;
  if (unserved && !unserved.successor) return;
  const subject = await planner.read({ ...recorded.ref, apiVersion: (unserved?.successor ?? recorded.ref).apiVersion });
  const { ref, live } = subject;
  const uid = textAt(live, 'metadata', 'uid');
  // One object can be served by two API groups.
  if (!live || staying.has(uid)) return;
  staying.add(uid);
  const owner = releaseOf(live);
  if (!owner || !isSameRelease(owner, planner.release))
    return planner.warn(`${planner.name(ref)} stays, because it is not marked as belonging to this release.`);
  await planner.delete({ ...subject, recorded });
}
