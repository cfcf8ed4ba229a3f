import { unique } from '../../base/collections.js';
import { describeError, KedgeError, refusal } from '../../base/errors.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatObject, identityOf, isKind, type ObjectRef } from '../../model/manifest/object-ref.js';
import { otherOwner, type ReleaseName } from '../../model/release/marks.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { listReleases } from './list-releases.js';
import { toRecordRef } from './record-ref.js';
import { parseRevision } from './revision.js';
import { loadRevisions } from './revision-store.js';

export interface Adoptability {
  /** Another release whose manifest has the object, as `namespace/name`. */
  listedBy?: string;
  refusal?: KedgeError;
  /** What could not be searched, of the places where no sign points. */
  unsearched?: KedgeError;
}

/**
 * Whether `release` may take the object. Other releases are sought in its namespace, the object's and
 * the one that its marks name. With `everywhere`, or for a cluster-scoped object, in all the rest too.
 */
export async function judgeAdoption(
  cluster: Cluster,
  { ref, live }: { ref: ObjectRef; live: JsonObject },
  release: ReleaseName,
  everywhere: boolean,
): Promise<Adoptability> {
  const name = formatObject(ref, release.namespace);
  if (textAt(live, 'metadata', 'deletionTimestamp'))
    return { refusal: refusal(`${name} is being deleted.`, 'Wait until it is gone: the upgrade then creates it.') };
  if ((isKind(ref, 'Secret') || isKind(ref, 'ConfigMap')) && toRecordRef(live))
    return { refusal: refusal(`${name} is one of Helm's own records.`, "Give the chart's object another name.") };

  const near = unique([otherOwner(live, release)?.namespace, ref.namespace, release.namespace].filter(Boolean));
  for (const namespace of [...near, ...(everywhere || !ref.namespace ? [undefined] : [])]) {
    const found = await findLister(cluster, ref, release, namespace);
    if (typeof found === 'string') {
      const instead = `Drop it from one of the two charts, or rename it. To move it, annotate it helm.sh/resource-policy=keep, upgrade ${found} without it, and adopt it then.`;
      return { listedBy: found, refusal: refusal(`Release ${found} lists ${name} too, and could delete it.`, instead) };
    }
    if (!found) continue;
    if (namespace === undefined) return { unsearched: found };
    const reason = `Kedge cannot tell whether a release in namespace ${namespace} lists ${name}: ${describeError(found)}`;
    return { refusal: refusal(reason, 'Settle that, or check those releases yourself and adopt it by hand.') };
  }
  return {};
}

async function findLister(
  cluster: Cluster,
  ref: ObjectRef,
  except: ReleaseName,
  namespace: string | undefined,
): Promise<string | KedgeError | undefined> {
  const { releases, problems } = await listReleases(cluster, namespace);
  const own = `${except.storageNamespace ?? except.namespace}/${except.name}`;
  // A failed or pending revision has written objects too, and a retry will again.
  const records = releases
    .filter((release) => !release.isUninstalled && release.label !== own)
    .flatMap(({ baseline, newest }) => unique([baseline ?? newest, newest]));
  for (const [record, revision] of await loadRevisions(cluster, records, namespace === undefined)) {
    if (!(revision instanceof KedgeError) && !revision.manifest.includes(ref.name)) continue;
    const parsed = await parseRevision(revision);
    const home = (revision instanceof KedgeError ? undefined : revision.claimedNamespace) ?? record.namespace;
    const isIt = (other: ObjectRef): boolean =>
      identityOf({ ...other, namespace: ref.namespace && (other.namespace ?? home) }) === identityOf(ref);
    if (parsed instanceof KedgeError) problems.push(parsed);
    else if (parsed.objects.some((object) => isIt(object.ref))) return `${record.namespace}/${record.release}`;
  }
  return problems[0];
}
