import { attempt, KedgeError } from '../../base/errors.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import type { Revision } from '../../sources/helm/revision.js';

/** The objects of each retained revision that Helm began to apply and did not finish. */
export type FailedWrites = () => Promise<ManifestObject[][]>;

/** It reads only when asked, and once. A record that cannot be read proves nothing, and is left out. */
export function failedWritesOf({ history }: ReleaseState, load: (ref: RecordRef) => Promise<Revision>): FailedWrites {
  const refs = history.filter(({ status }) => status === 'failed' || isPending(status));
  const read = async (ref: RecordRef): Promise<ManifestObject[]> => {
    const objects = await attempt(load(ref).then((revision) => revision.objects()));
    return objects instanceof KedgeError ? [] : objects;
  };
  let known: Promise<ManifestObject[][]> | undefined;
  return () => (known ??= Promise.all(refs.map(read)));
}
