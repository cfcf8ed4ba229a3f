import { attempt } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import type { Remedy } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { formatObject, objectIn, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { type Deployer, describeDeployer, ownsRecord, sourceOfTruth } from '../../../sources/helm/deployer.js';
import { hooksFor, nameHooks } from '../../../sources/helm/hooks.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { isRollback } from '../../../sources/helm/operation.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import { errorOf, hasFailed, isWaitTimeout } from '../../../sources/helm/recorded-error.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { lastGood, outstanding } from '../../drift/transition.js';
import { ONE_WAY } from '../../drift/upgrade-effect.js';
import { type AnyObservation, hasRecords, type Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';

export interface RecoveryOptions {
  remedies: Remedy[];
  /** Why a runbook that one would expect is not offered. */
  caveats: string[];
}

/** Why a revision is no way back, in words that complete "revision 3 …". */
export type BrokenTest = (revision: ParsedRevision) => string | undefined;

export interface RollbackFacts {
  isBroken?: BrokenTest;
  /** As `readUnserved` gives them. */
  unserved?: ReadonlySet<string>;
  /** Default: the baseline's. */
  objects?: readonly LiveObject[];
}

const REASONS_SHOWN = 3;

/** A rollback to the newest earlier revision that is not known to be broken. */
export function rollbackOptions(seen: AnyObservation, facts: RollbackFacts = {}): RecoveryOptions {
  if (!hasRecords(seen) || ownsRecord(seen.deployer)) return { remedies: [], caveats: [fixAtTheSource(seen.deployer)] };
  const { objects = seen.objects } = facts;
  const reasons: string[] = [];
  // Helm does nothing else to a pending release, and an object that cannot be read cannot be planned.
  const isPossible = !isPending(seen.release.newest.status) && !objects.some((each) => each.problem ?? each.unserved);
  for (const candidate of isPossible ? completedRevisions(seen).toReversed() : []) {
    const { number } = candidate.revision;
    const reason = whyBroken(candidate, seen, { ...facts, objects });
    if (reason) {
      reasons.push(`revision ${number} ${reason}`);
      continue;
    }
    const skipped =
      reasons.length > 0 ? [`The rollback goes to revision ${number}, because ${listOf(reasons, REASONS_SHOWN)}.`] : [];
    const hooks = hooksFor(candidate.revision, 'rollback');
    if (hooks.length === 0)
      return {
        remedies: [{ runbook: 'rollback', inputs: { to: number }, label: `Roll back to revision ${number}` }],
        caveats: skipped,
      };
    const byHelm = `To go back to revision ${number}, use helm rollback, which runs its hooks: ${nameHooks(hooks)}.`;
    return { remedies: [], caveats: [...skipped, byHelm] };
  }
  return {
    remedies: [],
    caveats: reasons.length > 0 ? [`No rollback is offered: ${listOf(reasons, REASONS_SHOWN)}.`] : [],
  };
}

/** The kinds in the release's history that the cluster does not serve. It asks only discovery, which is cached. */
export async function readUnserved({ history }: AnyObservation, { cluster }: Observer): Promise<Set<string>> {
  const kinds = new Map(history.flatMap(({ objects }) => objects.map(({ ref }) => [apiOf(ref), ref] as const)));
  const unserved = new Set<string>();
  for (const [api, { apiVersion, kind }] of kinds) {
    const resource = await attempt(cluster.discovery.resource(apiVersion, kind));
    if (!resource) unserved.add(api);
  }
  return unserved;
}

export function fixAtTheSource(deployer: Deployer): string {
  return `The release is deployed by ${describeDeployer(deployer)}. Fix it in ${sourceOfTruth(deployer)}.`;
}

function apiOf({ apiVersion, kind }: ObjectRef): string {
  return `${kind} at ${apiVersion}`;
}

function completedRevisions({ history, release }: Observation): ParsedRevision[] {
  const last = Math.min(lastGood(release)?.number ?? 0, release.newest.number - 1);
  return history.filter(
    ({ revision }) =>
      revision.number <= last &&
      ['deployed', 'superseded'].includes(revision.status) &&
      !hasFailed(revision) &&
      !revision.description.startsWith('Preparing '),
  );
}

function whyBroken(candidate: ParsedRevision, seen: Observation, facts: RollbackFacts): string | undefined {
  const api = candidate.objects.map(({ ref }) => apiOf(ref)).find((each) => facts.unserved?.has(each));
  if (api) return `has ${api}, which the cluster no longer serves`;
  return facts.isBroken?.(candidate) ?? wasLeft(candidate, seen) ?? refusedField(candidate, seen, facts.objects!);
}

function wasLeft({ revision }: ParsedRevision, { history, release }: Observation): string | undefined {
  const later = history.map((each) => each.revision).filter(({ number }) => number > revision.number);
  const [next] = later;
  if (next && isRollback(next) && next.manifest !== revision.manifest) return 'was itself rolled back';
  const newest = later.at(-1);
  if (newest?.number !== release.newest.number || newest.manifest !== revision.manifest) return undefined;
  if (newest.status === 'deployed') return `has the same objects as revision ${newest.number}`;
  // A rollback that was refused says nothing against the last good revision. One whose pods were not ready does.
  const isRetry =
    isRollback(newest) && (revision.number !== lastGood(release)?.number || isWaitTimeout(errorOf(newest)));
  return isRetry ? `is what revision ${newest.number} failed to roll back to` : undefined;
}

function refusedField(target: ParsedRevision, seen: Observation, objects: readonly LiveObject[]): string | undefined {
  const home = seen.release.namespace;
  const later = seen.history.filter(({ revision }) => revision.number > target.revision.number);
  for (const { ref, recorded, live, shape } of objects) {
    const [wanted, ...others] = [target, ...later].map((each) => objectIn(each.objects, recorded.ref, home)?.body);
    if (!live || !wanted || !Object.hasOwn(ONE_WAY, ref.kind)) continue;
    const earlier = others.filter((body) => body !== undefined).map(withStoredData);
    const field = outstanding({ wanted: withStoredData(wanted), earlier, live, shape })
      .map(({ path }) => formatPath(path))
      .find((path) => ONE_WAY[ref.kind]!.test(path));
    if (field) return `needs a change to ${field} of ${formatObject(ref, home)}, which the server refuses`;
  }
  return undefined;
}
