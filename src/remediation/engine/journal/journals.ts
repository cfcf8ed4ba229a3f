import { attempt, hasCode, KedgeError, refusal } from '../../../base/errors.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import type { Run, TargetName } from '../../../model/run/run.js';
import { MOST_STAGES } from '../../../model/run/stages.js';
import { type Cluster, type ListOptions, secrets } from '../../../platform/kube/cluster.js';
import { namespacesWithin } from '../../../platform/kube/namespaces.js';
import { targetLabel } from '../../../sources/journals/unfinished-runs.js';
import { Journal, JOURNAL_DAYS } from './journal.js';

/** The journals in one namespace or in all, or only those of one run. One that cannot be opened is an error in the list. */
export async function listJournals(
  cluster: Cluster,
  namespace: string | undefined,
  id?: string,
): Promise<(Journal | KedgeError)[]> {
  if (id !== undefined && !/^[a-z\d]{1,60}$/.test(id)) return [];
  const ids = Array.from({ length: MOST_STAGES + 1 }, (_, stage) => (stage > 0 ? `${id}-${stage}` : id));
  const found = await listSecrets(cluster, {
    namespace,
    labelSelector: `owner=kedge,run${id === undefined ? '' : ` in (${ids.join(',')})`}`,
  });
  return Promise.all(found.map((secret) => attempt(Promise.resolve().then(() => Journal.fromSecret(cluster, secret)))));
}

/** Whether another run on the same target was journalled in the same second as this one, or since. */
export async function hasLaterRun(cluster: Cluster, { id, target }: Run): Promise<boolean> {
  const labelSelector = `owner=kedge,target=${targetLabel(target)}`;
  const found = await cluster.list(secrets, { namespace: target.namespace, labelSelector, metadataOnly: true });
  const createdAt = (secret: JsonObject | undefined): string => textAt(secret, 'metadata', 'creationTimestamp') ?? '';
  const own = found.find((secret) => textAt(secret, 'metadata', 'labels', 'run') === id);
  return found.some((secret) => secret !== own && createdAt(secret) >= createdAt(own));
}

export function busyRefusal(id: string, { namespace, name }: TargetName): KedgeError {
  return refusal(
    `Run ${id} on ${namespace}/${name} has not ended.`,
    `Wait for it. If its process died, finish it from a terminal with "kedge resume ${id} -n ${namespace}", or revert it with "kedge cancel ${id} -n ${namespace}".`,
  );
}

/** Deletes the journals of runs that ended long ago. One that has not ended is kept, however old. */
export async function expireJournals(cluster: Cluster, namespace?: string, now: number = Date.now()): Promise<void> {
  for (const secret of await listSecrets(cluster, {
    namespace,
    labelSelector: 'owner=kedge,state=finished',
    metadataOnly: true,
  })) {
    const [uid = '', created = ''] = ['uid', 'creationTimestamp'].map((key) => textAt(secret, 'metadata', key));
    const ref = refOf(secret);
    if (ref.name.startsWith('kedge.journal.') && now - Date.parse(created) > JOURNAL_DAYS * 86_400_000)
      await attempt(cluster.delete(ref, { uid }));
  }
}

async function listSecrets(cluster: Cluster, options: ListOptions): Promise<JsonObject[]> {
  const list = (namespace: string | undefined): Promise<JsonObject[]> =>
    cluster.list(secrets, { ...options, namespace, pageSize: 100 });
  if (options.namespace !== undefined) return list(options.namespace);
  const everywhere = cluster.access.namespaces ? undefined : await attempt(list(undefined));
  if (Array.isArray(everywhere)) return everywhere;
  if (everywhere && !hasCode(everywhere, 'forbidden')) throw everywhere as KedgeError;
  const named = await attempt(namespacesWithin(cluster));
  if (named instanceof KedgeError && !cluster.context.namespace) throw everywhere ?? named;
  return (await Promise.all((named instanceof KedgeError ? [cluster.context.namespace] : named).map(list))).flat();
}
