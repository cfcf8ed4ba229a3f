import { unique } from '../../../../base/collections.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { isKind } from '../../../../model/manifest/object-ref.js';
import { parseHelmErrors } from '../../../../sources/helm/helm-error.js';
import type { LiveObject } from '../../../../sources/helm/live-objects.js';
import { nameObject } from '../../../drift/drift-report.js';
import { isFailure } from '../../../health/health.js';
import { serviceSelector, serviceSelects } from '../../../health/service-reach.js';
import { isPodReady, podTemplateOf } from '../../../health/workload.js';
import { type Attempt, observeAttempt } from '../../failures/attempt.js';
import { readUnserved } from '../../failures/rollback-target.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import { findingsOfEdits } from '../../observation/hand-edits.js';
import type { AnyObservation } from '../../observation/observation.js';
import { type ObservedWorkload, observeWorkloads } from '../../observation/workloads.js';
import { groupByCause } from '../../workloads/causes.js';
import { failureState } from '../../workloads/failure-state.js';
import {
  describeProblem,
  describeWorkloadImpact,
  isDown,
  nextSteps,
  workloadEvidence,
} from '../../workloads/failure-words.js';
import { findOrigin, type HandEdit, suspectEdits } from '../../workloads/origin.js';
import { describeOrigin } from '../../workloads/origin-words.js';
import { isWaitFor, waitedFor } from '../../workloads/waiting.js';
import { type ReleaseFacts, type TracedWorkload, uselessFixes, waysBack } from '../../workloads/way-back.js';

export interface ReleaseWorkloads extends Omit<ReleaseFacts, 'seen'> {
  workloads: ObservedWorkload[];
}

const WORKLOADS_SHOWN = 3;

export const workloadFailing = perAnyRelease({
  codes: {
    'workload-failing':
      'The pods of a Deployment, StatefulSet, DaemonSet, Job, CronJob or Pod cannot be created, placed, started or kept ready.',
  },
  async observe(seen, observer): Promise<ReleaseWorkloads | undefined> {
    if (seen.release.newest.status.startsWith('uninstall')) return undefined;
    const attempt = await observeAttempt(seen, observer);
    const workloads = await observeWorkloads(seen, observer, [...seen.objects, ...(attempt?.objects ?? [])]);
    const hasProblems = workloads.some(({ health }) => health.problems.length > 0);
    return { workloads, attempt, unserved: hasProblems ? await readUnserved(seen, observer) : new Set() };
  },
  diagnose(seen, observed) {
    if (!observed) return [];
    const facts = { ...observed, seen };
    const all = observed.workloads.flatMap((workload) => trace(workload, seen, observed.attempt));
    return groupByCause(all).map((group) => conclude(group, all, facts));
  },
});

function trace(workload: ObservedWorkload, seen: AnyObservation, attempt: Attempt | undefined): TracedWorkload[] {
  const { state, problems } = workload.health;
  // Once Helm has given up waiting, even what may still pass is the reason why.
  const isLate = state === 'under-way' && waitedFor(workload, attempt);
  const problem = problems.find((each) => isFailure(each) || (isLate && each.template === 'current'));
  if (!problem) return [];
  const failing = { ...workload, problem };
  const cutOff = servicesCutOff(failing, attempt?.objects ?? seen.objects, seen);
  return [{ ...failing, origin: findOrigin(failing, seen, attempt), cutOff }];
}

function servicesCutOff(
  { ref, live, health }: ObservedWorkload,
  objects: readonly LiveObject[],
  seen: AnyObservation,
): string[] {
  const { current = [], old = [] } = health.pods ?? {};
  const ready = [...current, ...old].filter(isPodReady);
  return objects.flatMap((service) => {
    const selector =
      isKind(service.ref, 'Service') && service.ref.namespace === ref.namespace && serviceSelector(service.live);
    const isCutOff =
      selector &&
      old.some(isPodReady) &&
      serviceSelects(selector, podTemplateOf(live)) &&
      !ready.some((pod) => serviceSelects(selector, pod));
    return isCutOff ? nameObject(service.ref, seen) : [];
  });
}

function conclude(group: TracedWorkload[], all: TracedWorkload[], facts: ReleaseFacts): Conclusion {
  const { seen, attempt } = facts;
  const shown = group.toSorted((a, b) => Number(isDown(b)) - Number(isDown(a))).slice(0, WORKLOADS_SHOWN);
  const isAlike = unique(shown.map(({ problem }) => problem.summary)).length === 1;
  const problems = unique(shown.map((traced) => describeProblem(traced, !isAlike)));
  const [[origin, ...changes] = [''], ...origins] = shown.map((traced) => describeOrigin(traced.origin, traced, seen));
  const { remedies, caveats } = waysBack(group, all, facts);
  const outage = group.some(isDown);
  const heldUpHelm = group.some((traced) => waitedFor(traced, attempt));
  const edits = group.flatMap((traced) =>
    traced.origin.kind === 'edit' ? traced.origin.edits : triedRepairs(traced, seen),
  );
  return {
    code: 'workload-failing',
    severity: outage ? 'critical' : 'warning',
    ...(outage && { outage }),
    subject: group[0]!.name,
    state: failureState(group),
    summary: describeWorkloadImpact(group),
    cause: [...problems, origin].join(' ').trim(),
    evidence: unique([
      ...shown.flatMap(workloadEvidence),
      ...group.filter((traced) => !shown.includes(traced)).map((traced) => describeProblem(traced, true)),
      ...changes,
      ...origins.flatMap(([other], index) => (other === origin ? [] : `${shown[index + 1]!.name}: ${other}`)),
    ]),
    remedies,
    advice: unique([...caveats, ...shown.flatMap((traced) => nextSteps(traced, remedies.length > 0))]).join(' '),
    explains: [
      ...(heldUpHelm ? [{ code: 'upgrade-failed' }, { code: 'partly-applied' }] : []),
      ...findingsOfEdits(
        edits.map(({ drift }) => drift),
        seen,
      ),
      ...group.flatMap(({ cutOff }) => cutOff.map((subject) => ({ code: 'service-unreachable', subject }))),
    ],
    rulesOut: [
      ...(heldUpHelm ? [{ runbook: 'finish-upgrade' }] : []),
      ...group.flatMap((traced) => uselessFixes(traced, facts)),
    ],
    answers: parseHelmErrors(seen.pastedError ?? '')
      .map(({ text }) => text)
      .filter((text) => group.some((traced) => isWaitFor(traced, text))),
  };
}

/** Edits made after a deploy broke the pods. Neither keeping nor undoing them helps. */
function triedRepairs(traced: TracedWorkload, seen: AnyObservation): HandEdit[] {
  if (traced.origin.kind !== 'revision') return [];
  const began = Date.parse(traced.origin.revision.revision.deployedAt ?? '');
  return suspectEdits(traced, seen).filter(({ drift }) => Date.parse(drift.at ?? '') + 1000 > began);
}
