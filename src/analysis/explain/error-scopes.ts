import { attempt, describeError, hasCode, KedgeError } from '../../base/errors.js';
import { parseAddress } from '../../model/release/address.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import type { HelmError } from '../../sources/helm/helm-error.js';
import { releaseNamedIn } from '../../sources/helm/state-errors.js';
import { findByName } from '../../sources/releases/find-by-name.js';
import { releasesIn, resolveScopes, type Scope, type Unchecked } from '../../sources/releases/scope.js';
import { meaningOf } from './error-meanings.js';
import { narrowToErrors } from './error-releases.js';
import type { ErrorQuestion } from './pasted-errors.js';

export interface ErrorScopes extends Pick<ErrorQuestion, 'absent'> {
  scopes: Scope[];
  unchecked: Unchecked[];
}

/** Where to look for the cause of pasted errors. A deploy can fail before it writes a record, or delete the one it wrote. */
export async function resolveErrorScopes(
  fleet: Fleet,
  release: string | undefined,
  where: Where,
  errors: readonly HelmError[],
): Promise<ErrorScopes> {
  const listed = await attempt(resolveScopes(fleet, release, where));
  if (listed instanceof KedgeError) return withoutRelease(fleet, release, where, errors, listed);
  if (release === undefined) return narrow(listed, errors);
  if (listed.scopes.some(({ single }) => single)) return listed;

  // The text names a namespace. It may still mean a release of that name whose first install failed.
  const narrowed = await narrow(listed, errors);
  const isAnswered = narrowed.absent || narrowed.scopes.some((scope) => releasesIn(scope).length > 0);
  if (isAnswered || release.includes('/')) return narrowed;
  const named = await findByName(fleet, release, where);
  const isAbsent = 'error' in named && named.error.code === 'not-found';
  return isAbsent ? withoutRelease(fleet, release, where, errors, named.error) : narrowed;
}

async function withoutRelease(
  fleet: Fleet,
  release: string | undefined,
  where: Where,
  errors: readonly HelmError[],
  failure: KedgeError,
): Promise<ErrorScopes> {
  if (failure.code === 'usage' || (release?.split('/').length ?? 0) > 3) throw failure;
  const address = release === undefined ? undefined : parseAddress(release);
  const place = {
    ...where,
    cluster: address?.cluster ?? where.cluster,
    namespace: address?.namespace ?? where.namespace,
  };
  if (address && failure.code === 'not-found') {
    const { scopes, unchecked } = await resolveScopes(fleet, undefined, place);
    const near = failure.hint?.startsWith('Did you mean') ? ` ${failure.hint}` : '';
    return {
      scopes: scopes.map((scope) => ({ ...scope, releases: [], declared: [], single: true })),
      unchecked,
      absent: { name: address.name, said: `${failure.message}${near}` },
    };
  }
  // What kept Helm from the cluster may keep Kedge from it too. The error's text still has its answer.
  const isOfAccess = errors.some((error) => meaningOf([error]).code === 'cluster-access');
  if (!isOfAccess || !hasCode(failure, 'unreachable', 'forbidden')) throw failure;
  const cluster = membersIn(fleet, place.cluster)
    .map(({ name }) => name)
    .join(', ');
  return { scopes: [], unchecked: [{ cluster, reason: describeError(failure) }] };
}

async function narrow({ scopes, unchecked }: ErrorScopes, errors: readonly HelmError[]): Promise<ErrorScopes> {
  const narrowed = await Promise.all(scopes.map((scope) => narrowToErrors(scope, errors)));
  const unsearched = narrowed.flatMap(({ scope, problems }) =>
    problems.map((problem) => ({ cluster: scope.cluster.name, reason: describeError(problem) })),
  );
  const result = { scopes: narrowed.map(({ scope }) => scope), unchecked: [...unchecked, ...unsearched] };
  const name = errors.map(releaseNamedIn).find(Boolean);
  const [only, ...others] = result.scopes;
  if (!name || !only?.namespace || releasesIn(only).length + others.length + result.unchecked.length > 0) return result;
  return { ...result, absent: { name, said: `There is no release named ${name} in namespace ${only.namespace}.` } };
}
