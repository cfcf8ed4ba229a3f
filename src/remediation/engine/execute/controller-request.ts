import { getField, setField } from '../../../model/manifest/fields.js';
import { same } from '../../../model/manifest/json.js';
import { formatObject } from '../../../model/manifest/object-ref.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { guardedPatch } from '../../../platform/kube/json-patch.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import type { ControllerRequest } from '../plan.js';
import { ClusterChanged, getPlanned, patchUnchanged } from './live-writes.js';

/** One write, so the controller sees all of the request or none. Repeating it asks nothing twice. */
export function applyRequest(
  cluster: Cluster,
  { ref, uid, edits, busyAt }: ControllerRequest,
  guard: () => Promise<void>,
): Promise<void> {
  let untouched = true;
  return retryWrite(async () => {
    const live = await getPlanned(cluster, { ref, uid }, untouched);
    if (same(getField(live, edits[0].path), edits[0].value)) return;
    if (busyAt && getField(live, busyAt))
      throw new ClusterChanged(`${formatObject(ref)} has begun another operation since this was planned.`, untouched);
    await guard();
    untouched = false;
    await patchUnchanged(cluster, ref, live, guardedPatch(live, edits.reduce(setField, live)));
  });
}
