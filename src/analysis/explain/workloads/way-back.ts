import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { driftRemedies, putsBack } from '../../drift/drift-remedies.js';
import { toDriftEntry } from '../../drift/drift-report.js';
import type { Attempt } from '../failures/attempt.js';
import { fixAtTheSource, type RecoveryOptions, rollbackOptions } from '../failures/rollback-target.js';
import type { AnyObservation } from '../observation/observation.js';
import { appliedRevision, oldPodsOf, type Origin, servingRevision } from './origin.js';
import { DIRECT, type FailingWorkload, storedBody, suspectsBetween, suspicionOf } from './suspects.js';

export interface TracedWorkload extends FailingWorkload {
  origin: Origin;
  /** The Services that select its new pods, and none of those that are ready. */
  cutOff: string[];
}

/** The release's state, besides its workloads. */
export interface ReleaseFacts {
  seen: AnyObservation;
  attempt: Attempt | undefined;
  unserved: ReadonlySet<string>;
}

/** Why going back to a revision would leave this workload broken, in words that complete "revision 3 …". */
function whyNoBetter(
  candidate: ParsedRevision,
  traced: TracedWorkload,
  { seen, attempt }: ReleaseFacts,
): string | undefined {
  const { name, ref, origin, problem } = traced;
  const home = seen.release.namespace;
  if (!storedBody(candidate, ref, home)) return undefined;
  const pods = oldPodsOf(candidate, traced, home);
  if (pods === 'failing') return `has pods of ${name} that fail too`;
  const applied = appliedRevision(traced, seen, attempt);
  if (!applied || origin.kind === 'edit' || origin.kind === 'old-pod') return undefined;
  const changes = suspectsBetween(candidate, applied, traced, home);
  // A later deploy may have changed something else, and kept what began the failure.
  const keepsCause =
    origin.kind === 'revision' &&
    candidate.revision.number >= origin.revision.revision.number &&
    !changes.some((change) => suspicionOf(change, traced) === DIRECT);
  if (changes.length === 0 || keepsCause)
    return `gives ${name} the same ${problem.reason === 'image-pull' ? 'image' : 'pods'}`;
  const serving = servingRevision(traced, seen);
  const neverRolledOut = serving && serving.revision.number < candidate.revision.number;
  return neverRolledOut && suspectsBetween(serving, candidate, traced, home).length > 0
    ? `never finished rolling out ${name}`
    : undefined;
}

/** A fix that undoes what began the failure. Where nothing in the release began it, there is none. */
export function waysBack(
  group: readonly TracedWorkload[],
  all: readonly TracedWorkload[],
  facts: ReleaseFacts,
): RecoveryOptions {
  const { seen, attempt, unserved } = facts;
  const edited = group.flatMap(({ origin }) => (origin.kind === 'edit' ? [undoEdits(origin, seen)] : []));
  if (edited.length > 0) return { remedies: edited.flat(), caveats: [] };
  const { number, status } = seen.release.newest;
  const stuck = group.filter(
    ({ ref, origin, problem }) => ref.kind === 'StatefulSet' && origin.kind === 'old-pod' && problem.blocksRollout,
  );
  if (stuck.length > 0 && !isPending(status)) {
    const label = 'Replace the stuck pods';
    return {
      remedies: stuck.map(({ name }) => ({ runbook: 'replace-stuck-pods', inputs: { object: name }, label })),
      caveats: [],
    };
  }
  // A Job's or Pod's spec cannot be changed back in place.
  const deployed = all.filter(
    ({ origin, ref }) =>
      !['Job', 'Pod'].includes(ref.kind) &&
      (origin.kind === 'revision' || (origin.kind === 'first' && origin.revision !== seen.history[0])),
  );
  if (!group.some((traced) => deployed.includes(traced))) {
    const isInChart = group.some(({ origin }) => ['revision', 'first', 'sync'].includes(origin.kind));
    return { remedies: [], caveats: isInChart && ownsRecord(seen.deployer) ? [fixAtTheSource(seen.deployer)] : [] };
  }
  if (isPending(status) && !ownsRecord(seen.deployer))
    return { remedies: [], caveats: [`No rollback can start while revision ${number} is ${status}.`] };
  const isBroken = (candidate: ParsedRevision): string | undefined =>
    deployed.map((traced) => whyNoBetter(candidate, traced, facts)).find(Boolean);
  return rollbackOptions(seen, { isBroken, unserved, objects: attempt?.objects });
}

function undoEdits({ edits }: Extract<Origin, { kind: 'edit' }>, seen: AnyObservation): Remedy[] {
  return edits
    .flatMap(({ drift }) => driftRemedies(toDriftEntry(drift, seen), seen.deployer, seen.release.newest.status))
    .filter(putsBack)
    .map((remedy, _, all) => {
      const { object = '', field } = remedy.inputs;
      // Undoing one of several edits would restart the pods, and leave them broken by the next.
      const isOneOfMany = field && all.some((other) => other !== remedy && other.inputs.object === object);
      return isOneOfMany ? { ...remedy, inputs: { object }, label: `Re-apply ${object}` } : remedy;
    });
}

/** The fixes that would end with these pods as they are. */
export function uselessFixes(traced: TracedWorkload, facts: ReleaseFacts): NonNullable<Conclusion['rulesOut']> {
  const { seen, attempt } = facts;
  const { origin } = traced;
  const began = origin.kind === 'revision' || origin.kind === 'first' ? origin.revision.revision.number : 0;
  // Where the pods were failing before a deploy that failed for another reason, its own fixes still settle that deploy.
  if (attempt && !attempt.undoneBy && began <= (attempt.good?.revision.number ?? 0)) return [];
  return [
    { runbook: 'finish-upgrade' },
    ...seen.history
      .filter((candidate) => whyNoBetter(candidate, traced, facts))
      .map(({ revision }) => ({ runbook: 'rollback', inputs: { to: revision.number } })),
  ];
}
