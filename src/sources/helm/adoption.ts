import { detached, remember, unique } from '../../base/collections.js';
import { describeError, KedgeError, refusal } from '../../base/errors.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatObject, identityOf, isKind, type ObjectRef } from '../../model/manifest/object-ref.js';
import { otherOwner, type ReleaseName } from '../../model/release/marks.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { listReleases } from './list-releases.js';
import { type RecordRef, toRecordRef } from './record-ref.js';
import type { ReleaseState } from './release-state.js';
import { parseRevision } from './revision.js';
import { scanRevisions } from './scan-revisions.js';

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
    return { refusal: refusal(reason, 'Fix that, or check those releases yourself and adopt it by hand.') };
  }
  return {};
}

async function findLister(
  cluster: Cluster,
  ref: ObjectRef,
  except: ReleaseName,
  namespace: string | undefined,
): Promise<string | KedgeError | undefined> {
  const underWay = remember(searches, cluster, () => new Map<string | undefined, Promise<Listed>>());
  const search = (): Promise<Listed> => readListed(cluster, namespace).finally(() => underWay.delete(namespace));
  const { byName, problems } = await remember(underWay, namespace, search);
  const own = `${except.storageNamespace ?? except.namespace}/${except.name}`;
  const isIt = (other: ObjectRef): boolean =>
    identityOf({ ...other, namespace: ref.namespace && other.namespace }) === identityOf(ref);
  return (
    byName.get(ref.name)?.find(({ release, object }) => release !== own && isIt(object))?.release ??
    problems.find(({ release, manifest }) => release !== own && (manifest?.includes(ref.name) ?? true))?.problem
  );
}

/** The objects in the manifests of a place's releases. */
interface Listed {
  byName: Map<string, { release: string; object: ObjectRef }[]>;
  /** A `manifest` that does not parse leaves in doubt only the objects that its text names. */
  problems: { release?: string; manifest?: string; problem: KedgeError }[];
}

/** A chart's objects are judged side by side, and share one search. */
const searches = new WeakMap<Cluster, Map<string | undefined, Promise<Listed>>>();

async function readListed(cluster: Cluster, namespace: string | undefined): Promise<Listed> {
  const { releases, problems } = await listReleases(cluster, namespace);
  const listed: Listed = { byName: new Map(), problems: problems.map((problem) => ({ problem })) };
  // A failed or pending revision has written objects too, and a retry will again.
  const recordsOf = ({ baseline, newest }: ReleaseState): RecordRef[] => unique([baseline ?? newest, newest]);
  const installed = releases.filter(({ isUninstalled }) => !isUninstalled);
  const loading = scanRevisions(cluster, installed, { recordsOf, clusterWide: namespace === undefined });
  for await (const { release, revisions } of loading) {
    for (const [record, revision] of revisions) {
      const parsed = await parseRevision(revision);
      if (parsed instanceof KedgeError) {
        const manifest = revision instanceof KedgeError ? undefined : revision.manifest;
        listed.problems.push({ release: release.label, manifest, problem: parsed });
        continue;
      }
      const home = parsed.revision.claimedNamespace ?? record.namespace;
      for (const object of detached(parsed.objects.map(({ ref }) => ({ ...ref, namespace: ref.namespace ?? home }))))
        remember(listed.byName, object.name, () => []).push({ release: release.label, object });
    }
  }
  return listed;
}
