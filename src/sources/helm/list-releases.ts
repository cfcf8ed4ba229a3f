import { groupBy } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { namespacesWithin } from '../../platform/kube/namespaces.js';
import { type RecordRef, type Storage, storageResources, toRecordRef } from './record-ref.js';
import { type Release, toRelease } from './release.js';

export interface ReleaseListing {
  releases: Release[];
  /** Why some places could not be searched. */
  problems: KedgeError[];
}

const LABEL_VALUE = /^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;

/** Releases in one namespace or in all, under either storage driver. Only metadata is fetched. */
export async function listReleases(cluster: Cluster, namespace?: string, name?: string): Promise<ReleaseListing> {
  if (name !== undefined && !LABEL_VALUE.test(name)) return { releases: [], problems: [] };
  const limited = cluster.access.namespaces;
  if (namespace === undefined && limited) return listEach(cluster, await namespacesWithin(cluster), name);
  const records = await attempt(listRecords(cluster, namespace, name));
  if (!(records instanceof KedgeError)) return { releases: toReleases(cluster, records), problems: [] };
  if (namespace !== undefined || records.code !== 'forbidden') return { releases: [], problems: [records] };

  // The account is limited to some namespaces: search those that can be named.
  const listed = await attempt(namespacesWithin(cluster));
  if (!(listed instanceof KedgeError)) return listEach(cluster, listed, name);
  const own = await listEach(cluster, cluster.context.namespace ? [cluster.context.namespace] : [], name);
  const hint = "Name a namespace with -n, or list the cluster's namespaces in Kedge's config.";
  return { releases: own.releases, problems: [new KedgeError('forbidden', records.message, { hint })] };
}

/** The release as it stands now, or undefined once it is gone. */
export async function readRelease(cluster: Cluster, namespace: string, name: string): Promise<Release | undefined> {
  const { releases, problems } = await listReleases(cluster, namespace, name);
  if (problems[0]) throw problems[0];
  return releases[0];
}

async function listEach(cluster: Cluster, namespaces: string[], name?: string): Promise<ReleaseListing> {
  const listings = await Promise.all(namespaces.toSorted().map((namespace) => listReleases(cluster, namespace, name)));
  const problems = new Map(
    listings.flatMap((listing) => listing.problems).map((problem) => [problem.message, problem]),
  );
  return { releases: listings.flatMap((listing) => listing.releases), problems: [...problems.values()] };
}

async function listRecords(cluster: Cluster, namespace?: string, name?: string): Promise<RecordRef[]> {
  const labelSelector = name === undefined ? 'owner=helm' : `owner=helm,name=${name}`;
  const list = async (storage: Storage): Promise<RecordRef[]> => {
    const refs: RecordRef[] = [];
    for await (const page of cluster.pages(storageResources[storage], {
      namespace,
      labelSelector,
      metadataOnly: true,
    })) {
      refs.push(...page.flatMap((object) => toRecordRef(object) ?? []));
    }
    return refs;
  };
  const [inSecrets, inConfigMaps] = await Promise.all([attempt(list('secret')), attempt(list('configmap'))]);
  // An account is often given only the driver that its releases use.
  if (inSecrets instanceof KedgeError) {
    if (name !== undefined && hasCode(inSecrets, 'forbidden') && Array.isArray(inConfigMaps) && inConfigMaps.length > 0)
      return inConfigMaps;
    throw inSecrets;
  }
  if (!(inConfigMaps instanceof KedgeError)) return [...inSecrets, ...inConfigMaps];
  if (inConfigMaps.code === 'forbidden') return inSecrets;
  throw inConfigMaps;
}

function toReleases(cluster: Cluster, records: RecordRef[]): Release[] {
  return [...groupBy(records, ({ namespace, release }) => `${namespace}/${release}`)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, history]) => {
      // A name can have records under both drivers; the one written last is in use.
      const { storage } = history.reduce((latest, ref) => (ref.modifiedAt > latest.modifiedAt ? ref : latest));
      return toRelease(cluster, history.filter((ref) => ref.storage === storage) as typeof history);
    });
}
