import type { Address } from './address.js';
import type { ReleaseName } from './marks.js';
import type { Reconciler } from './reconciler.js';

/** A Helm revision or an Argo CD sync. Its status is in Helm's words. */
export interface RevisionRef {
  number: number;
  status: string;
  /** When it was last written, in milliseconds. */
  modifiedAt: number;
}

export interface ReleaseIdentity extends ReleaseName {
  clusterName: string;
  /** The namespace of its address. */
  storageNamespace: string;
  /** `namespace/name`. */
  label: string;
  /** Its full name, as commands take it. */
  address: string;
}

/** What every release has, whether it comes from Helm's records or from an Argo CD Application. It is plain data. */
export interface ReleaseOutline<Ref extends RevisionRef = RevisionRef> extends ReleaseIdentity {
  /** Oldest first, with gaps. */
  history: readonly Ref[];
  newest: Ref;
  /** Its HelmRelease or Application, where it has one that may be read. */
  reconciler?: Reconciler;
}

export function identify(
  clusterName: string,
  { namespace, name }: ReleaseName,
  storageNamespace: string = namespace,
): ReleaseIdentity {
  const label = `${storageNamespace}/${name}`;
  return { clusterName, namespace, name, storageNamespace, label, address: `${clusterName}/${label}` };
}

/** A release's place in JSON. `namespace` and `name` are what `helm` takes. */
export function placeOfRelease(release: ReleaseIdentity): Required<Address> & { targetNamespace?: string } {
  const { clusterName: cluster, namespace, storageNamespace, name } = release;
  return {
    cluster,
    namespace: storageNamespace,
    name,
    ...(namespace !== storageNamespace && { targetNamespace: namespace }),
  };
}

/** The `newest` of a release that is declared, and has never been deployed. */
export const NOT_DEPLOYED: RevisionRef = { number: 0, status: 'not-deployed', modifiedAt: 0 };
