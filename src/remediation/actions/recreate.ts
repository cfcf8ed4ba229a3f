import { z } from 'zod';
import { isWorkload, numberAt, podTemplateOf } from '../../analysis/health/workload.js';
import { attempt, hasCode, KedgeError, refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField, setField } from '../../model/manifest/fields.js';
import { isBlank, type JsonObject, objectAt } from '../../model/manifest/json.js';
import { isKind, objectIn, refOf } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { isKept, withOwnershipMarks } from '../../model/release/marks.js';
import { guardedPatch } from '../../platform/kube/json-patch.js';
import { retryWrite } from '../../platform/kube/retry-write.js';
import { errorsOfType, parseHelmErrors } from '../../sources/helm/helm-error.js';
import { objectParameter, timeoutParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import { hasPods } from '../engine/pod-changes.js';
import type { TargetObject } from '../engine/target-reader.js';
import { defineAction } from './action.js';
import { planClaims } from './edits/claim-edits.js';
import { assertEnded, assertHoldsNoData, evenIfRunningParameter } from './edits/deletable.js';
import { offerToFinish } from './edits/offer-to-finish.js';
import { planOldPods } from './edits/old-pods.js';
import { transitionEdits } from './edits/transition-edits.js';

const DELETION_MS = 60_000;

/** One object as it is, as the failed revision has it, and as the deployed one does. */
type Versions = Record<'live' | 'chart' | 'deployed', JsonObject>;

export const recreate = defineAction({
  name: 'recreate',
  summary:
    'Deletes an object that the server will not change in place, and creates it as the newest revision, which failed, has it. Pods are orphaned where that keeps them serving, and claims are grown first. It never deletes a claim.',
  parameters: z.strictObject({
    object: objectParameter,
    evenIfRunning: evenIfRunningParameter,
    timeout: timeoutParameter,
  }),
  async plan({ object, evenIfRunning, timeout }, planner) {
    const failed = await planner.followFailed();
    const subject = await planner.recordedObject(object);
    const { ref } = subject;
    const live = planner.writable(subject);
    const name = planner.name(ref);
    assertHoldsNoData(planner, subject);
    if (isKept(live))
      throw refusal(
        `${name} has helm.sh/resource-policy: keep, so Kedge does not delete it.`,
        'Delete it by hand if you are sure.',
      );
    const chart = withOwnershipMarks(withStoredData(subject.recorded!.body), planner.release);
    const earlier = objectIn(await (await planner.baseline()).objects(), ref, planner.release.namespace);
    const versions = { live, chart, deployed: withStoredData(earlier?.body ?? {}) };
    await assertCannotUpdate(planner, subject, versions);
    await assertEnded(planner, subject, evenIfRunning);
    if (isKind(ref, 'StatefulSet', 'apps')) await planClaims(planner, live, chart);

    const hasRollout = isWorkload(ref) && ref.apiVersion.startsWith('apps/');
    const { propagation, oldReplicaSets } = hasRollout
      ? await planOldPods(planner, live, chart)
      : { propagation: 'Background' as const, oldReplicaSets: [] };
    const carried = carriedOver(versions);
    const timeoutMs = DELETION_MS + numberAt(podTemplateOf(live), 'spec', 'terminationGracePeriodSeconds') * 1000;
    await planner.recreate(subject, carried.reduce(setField, chart), { propagation, timeoutMs });
    if (hasPods(ref)) planner.waitForPods([ref], { timeoutMs: timeout, ifNotReady: 'stop' });
    for (const replicaSet of oldReplicaSets) await planner.delete(await planner.read(refOf(replicaSet)));

    if (isKind(ref, 'Job', 'batch')) {
      planner.warn(`${name} runs again, from the start. The logs of its last run are deleted.`);
      planner.next('So that the next change does not fail too, make the Job a hook, or put the revision in its name.');
    } else if (!isWorkload(ref)) planner.warn(`${name} is missing for a moment, and comes back with a new UID.`);
    await warnOfLostEdits(planner, subject, carried);
    offerToFinish(planner, failed);
  },
});

/** Deleting is the last resort, so the server must first refuse the same change in place. */
async function assertCannotUpdate(
  planner: Planner,
  { ref, shape }: TargetObject,
  { live, chart, deployed }: Versions,
): Promise<void> {
  const { cluster } = planner;
  const options = { dryRun: true, manager: planner.helm?.manager };
  const body = setField(chart, { path: ['metadata', 'namespace'], value: ref.namespace });
  const edits = transitionEdits({ wanted: chart, earlier: [deployed], live, shape });
  const update = async (): Promise<unknown> => {
    await cluster.apply(ref, body, { ...options, force: true });
    // An apply removes nothing that Helm wrote client-side.
    return retryWrite(async () => {
      const now = (await cluster.get(ref)) ?? live;
      return cluster.patch(ref, 'json', guardedPatch(now, edits.reduce(setField, now)), options);
    });
  };
  const answer = await attempt(update());
  if (hasCode(answer, 'rejected') && errorsOfType(parseHelmErrors(answer.message), 'immutable-field').length > 0)
    return;
  if (answer instanceof KedgeError) throw answer;
  throw refusal(
    `The server accepts this change to ${planner.name(ref)} in place, so there is no need to delete it.`,
    'Deploy again, or run finish-upgrade.',
  );
}

/** What an upgrade in place would have kept, and its loss would hurt: an autoscaler's count, and keys that others added. */
function carriedOver({ live, chart, deployed }: Versions): FieldEdit[] {
  const keys = ['data', 'binaryData'].flatMap((map) => Object.keys(objectAt(live, map)).map((key) => [map, key]));
  const isLiveOnly = (path: string[]): boolean =>
    getField(chart, path) === undefined && getField(deployed, path) === undefined;
  const replicas = ['spec', 'replicas'];
  return [...keys.filter(isLiveOnly), ...(isBlank(getField(chart, replicas)) ? [replicas] : [])]
    .map((path) => ({ path, value: getField(live, path) }))
    .filter(({ value }) => value !== undefined);
}

async function warnOfLostEdits(planner: Planner, subject: TargetObject, carried: readonly FieldEdit[]): Promise<void> {
  const kept = carried.map(({ path }) => formatPath(path));
  const lost = (await planner.driftOf(subject)).flatMap(({ path, by, ignored }) =>
    path && by && by !== planner.helm?.manager && !ignored && !kept.includes(formatPath(path))
      ? [`${formatPath(path)} (written by ${by})`]
      : [],
  );
  const name = planner.name(subject.ref);
  if (kept.length > 0) planner.warn(`The new ${name} keeps the live ${listOf(kept)}, which the chart does not set.`);
  if (lost.length > 0) planner.warn(`This loses a change to ${name} made outside Helm: ${listOf(lost)}.`);
}
