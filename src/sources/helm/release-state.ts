import type { ReleaseName } from '../../model/release/marks.js';
import type { RecordRef } from './record-ref.js';

/** A release and the revisions that it retained when it was listed. It is plain data. */
export interface ReleaseState extends ReleaseName {
  clusterName: string;
  /** `namespace/name`. */
  label: string;
  /** Its full name, as commands take it. */
  address: string;
  /** Oldest first, with gaps. */
  history: readonly RecordRef[];
  newest: RecordRef;
  /** The revision that the next `helm upgrade` starts from. */
  baseline: RecordRef | undefined;
  isUninstalled: boolean;
}

export function toReleaseState(clusterName: string, records: readonly [RecordRef, ...RecordRef[]]): ReleaseState {
  const history = records.toSorted((a, b) => a.number - b.number);
  const newest = history.at(-1)!;
  const { namespace, release: name } = newest;
  const deployed = history.findLast(({ status }) => status === 'deployed');
  return {
    clusterName,
    namespace,
    name,
    label: `${namespace}/${name}`,
    address: `${clusterName}/${namespace}/${name}`,
    history,
    newest,
    baseline: deployed ?? (['failed', 'superseded'].includes(newest.status) ? newest : undefined),
    isUninstalled: newest.status === 'uninstalled',
  };
}
