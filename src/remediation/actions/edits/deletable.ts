import { z } from 'zod';
import { replacementAdvice } from '../../../analysis/explain/failures/replacement-advice.js';
import { refusal } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import { dig, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { groupOf, isKind } from '../../../model/manifest/object-ref.js';
import type { Planner } from '../../engine/plan/planner.js';
import type { TargetObject } from '../../engine/target-reader.js';
import { selectedBy } from './old-pods.js';
import { holdingFinalizers } from './pod-deletion.js';

export const evenIfRunningParameter = z.boolean().default(false).describe('Stop a Job or Pod that is still running.');

/** Built-in kinds whose deletion loses more than the object: data, addresses, or other objects. */
const HOLDS_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition', 'Service'];

/** Whether its kind is one that `recreate` takes. */
export function isReplaceable({ ref, shape }: TargetObject): boolean {
  return shape.builtIn && !HOLDS_DATA.includes(ref.kind);
}

/** Refuses to delete what a new object of the same name would not bring back, or what would not go. */
export function assertHoldsNoData(planner: Planner, { ref, live, shape }: TargetObject): void {
  const name = planner.name(ref);
  if (HOLDS_DATA.includes(ref.kind))
    throw refusal(`Kedge does not delete ${name} to get a deploy through.`, replacementAdvice(ref.kind));
  if (!shape.builtIn) {
    throw refusal(
      `Kedge cannot tell what the controller of ${groupOf(ref.apiVersion)} would destroy together with ${name}.`,
      'If you know that it is safe, delete it by hand and deploy again.',
    );
  }
  if (textAt(live, 'metadata', 'deletionTimestamp'))
    throw refusal(`${name} is already being deleted.`, 'Wait until it is gone, then deploy again.');
  const finalizers = holdingFinalizers(live);
  if (finalizers.length > 0) {
    throw refusal(
      `${name} has the finalizer ${listOf(finalizers)}, so deleting it may hang, or start other clean-up work.`,
      'Find out what the finalizer does, then delete it by hand.',
    );
  }
}

/** A Job whose pods never started, or that is between two tries, has no work to interrupt. */
export async function assertEnded(
  planner: Planner,
  { ref, live }: TargetObject,
  evenIfRunning: boolean,
): Promise<void> {
  const pods = isKind(ref, 'Job', 'batch')
    ? await selectedBy(planner, live!, 'v1', 'Pod')
    : isKind(ref, 'Pod')
      ? [live!]
      : [];
  const isRunning = (pod: JsonObject): boolean =>
    textAt(pod, 'status', 'phase') === 'Running' ||
    listAt(pod, 'status', 'initContainerStatuses').some((status) => dig(status, 'state', 'running'));
  if (!pods.some(isRunning)) return;
  const name = planner.name(ref);
  if (evenIfRunning) return planner.warn(`${name} is still running. Deleting it stops its work before it is done.`);
  throw refusal(
    `${name} is still running, and deleting it would stop its work halfway.`,
    'Wait for it. If it will never end, or is safe to stop, add evenIfRunning=true.',
  );
}
