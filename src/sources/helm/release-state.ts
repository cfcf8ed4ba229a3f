import { identify, type ReleaseOutline } from '../../model/release/outline.js';
import type { RecordRef } from './record-ref.js';

/** A release and the Helm revisions that it retained when it was listed. It is plain data. */
export interface ReleaseState extends ReleaseOutline<RecordRef> {
  /** The revision that the next `helm upgrade` starts from. */
  baseline: RecordRef | undefined;
  isUninstalled: boolean;
}

export function toReleaseState(clusterName: string, records: readonly [RecordRef, ...RecordRef[]]): ReleaseState {
  const history = records.toSorted((a, b) => a.number - b.number);
  const newest = history.at(-1)!;
  const deployed = history.findLast(({ status }) => status === 'deployed');
  return {
    ...identify(clusterName, { namespace: newest.namespace, name: newest.release }),
    history,
    newest,
    baseline: deployed ?? (['failed', 'superseded'].includes(newest.status) ? newest : undefined),
    isUninstalled: newest.status === 'uninstalled',
  };
}

export function isRecorded<State extends ReleaseOutline>(release: State): release is State & ReleaseState {
  return 'baseline' in release;
}
