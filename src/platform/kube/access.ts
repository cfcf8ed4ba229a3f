import { matchesGlob } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import type { Link } from '../../model/manifest/link.js';
import { formatObject, groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';

/** What Kedge will touch on someone's behalf. Records are untrusted, so every object is checked by its own namespace. */
export interface Access {
  /** Names or globs. Absent means every namespace. */
  namespaces?: readonly string[];
  /** Lets through an object outside `namespaces`. Without a name, it asks whether any of the kind there may be. */
  reachesBeyond?(object: Omit<Link, 'name'> & { name?: string }, isWrite: boolean): Promise<boolean>;
  readsClusterScoped: boolean;
  writesClusterScoped: boolean;
  writesRbac: boolean;
  /** Also covers a termination message that the kubelet copied from a log. */
  readsLogs: boolean;
  /** Whether file contents, arguments and other free text may be shown. A `Masker` that is given this access sees to it. */
  readsFreeText: boolean;
}

/** In a terminal, Kubernetes RBAC alone decides. */
export const fullAccess: Access = {
  readsClusterScoped: true,
  writesClusterScoped: true,
  writesRbac: true,
  readsLogs: true,
  readsFreeText: true,
};

export function allowsNamespace({ namespaces }: Pick<Access, 'namespaces'>, namespace: string): boolean {
  return namespaces?.some((pattern) => matchesGlob(pattern, namespace)) ?? true;
}

export function isRbac(ref: ObjectRef): boolean {
  return groupOf(ref.apiVersion) === 'rbac.authorization.k8s.io';
}

/** An undefined namespace means a cluster-scoped object. */
export function assertMayRead(access: Access, namespace: string | undefined): void {
  if (namespace === undefined && !access.readsClusterScoped) {
    throw new KedgeError('forbidden', 'Cluster-scoped objects may not be read in this environment.', {
      hint: "Set allowClusterScopedReads in Kedge's config, or use the CLI.",
    });
  }
  if (namespace !== undefined && !allowsNamespace(access, namespace)) {
    throw new KedgeError('forbidden', `Namespace ${namespace} is outside what this environment allows.`, {
      hint: `It allows: ${access.namespaces?.join(', ')}.`,
    });
  }
}

export function assertMayReadLogs(access: Access, namespace: string): void {
  assertMayRead(access, namespace);
  if (access.readsLogs) return;
  throw new KedgeError('forbidden', "Containers' logs may not be read in this environment.", {
    hint: "Set allowLogs in Kedge's config, or use the CLI.",
  });
}

export function assertMayWrite(access: Access, ref: ObjectRef): void {
  const optIn = (what: string, setting: string): KedgeError =>
    new KedgeError('forbidden', `${formatObject(ref)} is ${what}, which Kedge does not write from Slack by default.`, {
      hint: `Set ${setting} for the environment, or run the fix from a terminal.`,
    });
  if (ref.namespace === undefined && !access.writesClusterScoped)
    throw optIn('cluster-scoped', 'allowClusterScopedWrites');
  if (isRbac(ref) && !access.writesRbac) throw optIn('an RBAC object', 'allowRbacWrites');
  assertMayRead(access, ref.namespace);
}
