import { KedgeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { RecordRef } from './record-ref.js';
import { type ReleaseState, toReleaseState } from './release-state.js';
import type { Revision } from './revision.js';
import { loadRevision } from './revision-store.js';

/** A release, and the way to read its records. */
export interface Release extends ReleaseState {
  cluster: Cluster;
  record(number: number): RecordRef;
  revision(which: number | RecordRef): Promise<Revision>;
}

export function toRelease(cluster: Cluster, records: readonly [RecordRef, ...RecordRef[]]): Release {
  const state = toReleaseState(cluster.name, records);
  return {
    ...state,
    cluster,
    record: (number) => findRecord(state, number),
    revision: (which) => loadRevision(cluster, typeof which === 'number' ? findRecord(state, which) : which),
  };
}

/** Without its cluster, for code that only decides. */
export function stateOf({ cluster, record, revision, ...state }: Release): ReleaseState {
  return state;
}

function findRecord({ history, label }: ReleaseState, number: number): RecordRef {
  const ref = history.find((record) => record.number === number);
  if (ref) return ref;
  const numbers = history.map((record) => record.number);
  const retained =
    numbers.length > 20 ? `${numbers.length} from ${numbers[0]} to ${numbers.at(-1)}` : listOf(numbers, 20);
  throw new KedgeError('not-found', `${label} has no revision ${number}.`, {
    hint: `Stored revisions: ${retained}.`,
  });
}
