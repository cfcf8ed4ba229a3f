import { groupBy, unique } from '../../base/collections.js';
import { hasCode, KedgeError } from '../../base/errors.js';
import { isUnanswered } from '../../platform/kube/api-client.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { ListCursor } from '../../platform/kube/list-cursor.js';
import { FEW } from '../../platform/kube/object-reader.js';
import { storageKey } from '../../platform/kube/paging.js';
import { cachedRecord } from './record-cache.js';
import { recordObjectRef, type RecordRef, storageResources } from './record-ref.js';
import type { ReleaseState } from './release-state.js';
import {
  decodeRecords,
  FIRST_PAGE,
  keepRecord,
  loadRecords,
  type Revisions,
  SELECTOR_VALUES,
  type StoredRecords,
} from './revision-store.js';

export interface RecordQuery<Item> {
  recordsOf(release: Item): readonly RecordRef[];
  /** Whether one list across all namespaces is in order. */
  clusterWide: boolean;
}

interface Wanted<Item = ReleaseState> {
  release: Item;
  refs: readonly RecordRef[];
  /** Those of `refs` that are not cached. */
  lacking: RecordRef[];
  /** The list that holds exactly those. */
  cursor?: ListCursor;
}

/** Releases whose records are on their way while the caller works on another. */
const READ_AHEAD = 8;

/** The revisions of one release after another, so that a fleet's are never all in memory. They come in storage order. */
export async function* scanRevisions<Item extends ReleaseState>(
  cluster: Cluster,
  releases: readonly Item[],
  { recordsOf, clusterWide }: RecordQuery<NoInfer<Item>>,
): AsyncGenerator<{ release: Item; revisions: Revisions }> {
  const keys = new Map(releases.map((release) => [release, storageKey(recordObjectRef(release.newest))]));
  const all = releases
    .toSorted((a, b) => (keys.get(a)! < keys.get(b)! ? -1 : 1))
    .map((release): Wanted<Item> => {
      const refs = recordsOf(release);
      return { release, refs, lacking: refs.filter((ref) => !cachedRecord(ref)) };
    });
  const placeOf = ({ release: { newest } }: Wanted): string | undefined =>
    clusterWide && !cluster.access.namespaces ? undefined : newest.namespace;
  for (const group of groupBy(all, (each) => `${each.release.newest.storage}/${placeOf(each)}`).values()) {
    const list = listFor(group);
    if (!list) continue;
    const options = { namespace: placeOf(group[0]), labelSelector: list.labelSelector, pageSize: FIRST_PAGE };
    const cursor = new ListCursor(cluster, storageResources[group[0].release.newest.storage], options);
    for (const each of list.covered) each.cursor = cursor;
  }

  let failures: KedgeError[] = [];
  const start = (wanted: Wanted): Promise<StoredRecords> => {
    // Each of thousands of releases must not wait out the deadline of a cluster that is gone.
    if (failures.length >= READ_AHEAD) return Promise.resolve(new Map(wanted.refs.map((ref) => [ref, failures[0]!])));
    const reading = read(cluster, wanted);
    reading.catch(() => {});
    return reading;
  };
  const coming = all.slice(0, READ_AHEAD).map(start);
  for (const [index, wanted] of all.entries()) {
    const records = await coming.shift()!;
    const [next, failure] = [all[index + READ_AHEAD], [...records.values()].find(isUnanswered)];
    if (wanted.lacking.length > 0) failures = failure ? [...failures.slice(-READ_AHEAD), failure] : [];
    if (next) coming.push(start(next));
    // It holds pages, which may go once its last release is read.
    wanted.cursor = undefined;
    yield { release: wanted.release, revisions: await decodeRecords(records) };
  }
}

/** A selector that gives many of these releases all the records that they lack, and no other of theirs. */
function listFor(group: readonly Wanted[]): { labelSelector: string; covered: Wanted[] } | undefined {
  const namesakes = [...groupBy(group, ({ release }) => release.name).values()];
  const namesOf = (some: Wanted[]): string[] => unique(some.map(({ release }) => release.name));
  const lists = ['deployed', undefined].flatMap((status) => {
    const selectedOf = ({ release }: Wanted): RecordRef[] =>
      release.history.filter((ref) => (status ?? ref.status) === ref.status);
    const isExact = (each: Wanted): boolean =>
      selectedOf(each).length === each.lacking.length && selectedOf(each).every((ref) => each.lacking.includes(ref));
    const exact = new Set(namesakes.filter((some) => some.every(isExact)).flat());
    const covered = [...exact].filter(({ lacking }) => lacking.length > 0);
    const [inside, outside] = [namesOf(covered), namesOf(group.filter((each) => !exact.has(each)))];
    if (covered.length <= FEW || Math.min(inside.length, outside.length) > SELECTOR_VALUES) return [];
    const names =
      inside.length <= SELECTOR_VALUES
        ? `name in (${inside.join(',')})`
        : outside.length > 0 && `name notin (${outside.join(',')})`;
    return [{ labelSelector: ['owner=helm', status && `status=${status}`, names].filter(Boolean).join(','), covered }];
  });
  return lists.sort((a, b) => b.covered.length - a.covered.length)[0];
}

async function read(cluster: Cluster, { refs, lacking, cursor }: Wanted): Promise<StoredRecords> {
  const listed: StoredRecords = new Map();
  for (const [index, found] of ((await cursor?.take(lacking.map(recordObjectRef))) ?? []).entries()) {
    const record = found instanceof KedgeError ? found : keepRecord(found);
    if (record && !hasCode(record, 'forbidden')) listed.set(lacking[index]!, record);
  }
  const others = await loadRecords(
    cluster,
    refs.filter((ref) => !listed.has(ref)),
  );
  return new Map(refs.map((ref) => [ref, listed.get(ref) ?? others.get(ref)!]));
}
