import type { JsonObject, Value } from '../../../model/manifest/json.js';
import { selectorQuery } from '../../../model/manifest/label-selector.js';
import type { Resource } from '../../../platform/kube/discovery.js';
import { hasPodEnded, isTerminating } from '../../health/workload.js';
import type { Observer } from '../observation/observer.js';

const pods: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

/** The pods that a `LabelSelector` picks, without those on their way out. Undefined if pods may not be listed. */
export async function listActivePods(
  { cluster, optional }: Observer,
  namespace: string | undefined,
  selector: Value,
  benefit: string,
): Promise<JsonObject[] | undefined> {
  const listing = cluster.list(pods, { namespace, labelSelector: selectorQuery(selector) });
  return (await optional.read(listing, 'list pods', benefit))?.filter(
    (pod) => !hasPodEnded(pod) && !isTerminating(pod),
  );
}
