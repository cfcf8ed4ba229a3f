import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { isKind, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import type { Revision } from './revision.js';

/** `left-over`: Helm will not delete the old object first. `deleting`: it tries, but a finalizer holds the object. */
export type HookObstacle = 'left-over' | 'deleting';

const BEFORE_CREATION = 'before-hook-creation';

/** Helm's default applies only where the chart names no policy. */
export function deletePoliciesOf(hook: JsonObject): string[] {
  const stated = textAt(hook, 'metadata', 'annotations', 'helm.sh/hook-delete-policy')?.trim();
  return stated ? stated.split(',').map((policy) => policy.trim().toLowerCase()) : [BEFORE_CREATION];
}

/** Helm waits for these to end. Any other hook is done once it is created. */
export function isHookTask(ref: ObjectRef): boolean {
  return isKind(ref, 'Job', 'batch') || isKind(ref, 'Pod');
}

/** Why `live`, which has the hook's name, keeps the hook from running again. */
export function hookObstacle(
  hook: JsonObject,
  live: JsonObject,
  applyMethod: Revision['applyMethod'],
): HookObstacle | undefined {
  const ref = refOf(hook);
  // A server-side apply updates what it finds. That does for a ConfigMap, but runs no Job again.
  if (!textAt(hook, 'metadata', 'name') || (applyMethod === 'ssa' && !isHookTask(ref))) return undefined;
  if (textAt(live, 'metadata', 'deletionTimestamp'))
    return listAt(live, 'metadata', 'finalizers').length > 0 ? 'deleting' : undefined;
  const isDeletedFirst = deletePoliciesOf(hook).includes(BEFORE_CREATION) && ref.kind !== 'CustomResourceDefinition';
  return isDeletedFirst ? undefined : 'left-over';
}
