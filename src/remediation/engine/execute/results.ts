import { unique } from '../../../base/collections.js';
import { commandLine, firstLines, listOf } from '../../../base/words.js';
import { formatObject, identityOf } from '../../../model/manifest/object-ref.js';
import { resultOf, type RunResult } from '../../../model/run/run.js';
import type { Journal, RunCoverage } from '../journal/journal.js';
import { appliedAt, isPodWait, rollsBack, startsJob } from '../plan.js';
import { workloadsChangedBy } from '../pod-changes.js';
import type { PodReport, WorkloadVerdict } from './pod-wait.js';

const LINES_SHOWN = 8;
const EVIDENCE_SHOWN = 2;

export function coverageOf({ workloads, notes }: PodReport): RunCoverage {
  const having = (wanted: string): WorkloadVerdict[] => workloads.filter(({ state }) => state === wanted);
  return {
    checked: having('ready').map(({ name, text }) => `${name}: ${text}`),
    unchecked: having('unchecked').map(({ name, text }) => `the pods of ${name}: ${text}`),
    podsSeen: having('ready').map(({ name }) => name),
    podsUnseen: having('unchecked').map(({ name }) => name),
    notes,
  };
}

/** It says "verified" only if some check passed, and no pod that the run changed went unseen. */
export function successResult(journal: Journal, afterword: string | undefined): RunResult {
  const { run, plan, progress } = journal;
  const { checked = [], unchecked = [], podsSeen = [], podsUnseen = [], notes = [] } = progress.coverage ?? {};
  const changed = workloadsChangedBy(plan.writes).map((ref) => formatObject(ref, run.target.namespace));
  const restarted = run.plan.steps.flatMap(({ restartsPods, object }) => (restartsPods && object ? [object] : []));
  // The checks ran before the deletions, so only a closing wait has seen what became of those pods.
  const awaited = plan.writes
    .slice(appliedAt(plan.writes))
    .filter(isPodWait)
    .flatMap(({ workloads }) => workloads.map((ref) => identityOf(ref)));
  const unawaited = workloadsChangedBy(plan.writes.filter(({ verb }) => verb === 'delete'))
    .filter((ref) => !awaited.includes(identityOf(ref)))
    .map((ref) => formatObject(ref, run.target.namespace));
  const unseen = unique([
    ...podsUnseen,
    ...unawaited,
    ...[...changed, ...restarted].filter((name) => !podsSeen.includes(name)),
  ]);
  const passed = [
    ...(plan.writes.some(({ verb }) => verb === 'update') ? ['each changed field holds its new value'] : []),
    ...run.plan.checks,
    ...checked,
  ];
  const isVerified = run.plan.checks.length + checked.length > 0 && unseen.length + unchecked.length === 0;
  const pods =
    unseen.length > 0
      ? `The pods of ${listOf(unseen)} were not checked.`
      : podsSeen.length > 0
        ? `Kedge checked the pods of ${listOf(unique(podsSeen))}.`
        : 'The run waited for no pods.';
  return {
    message: [applied(journal, isVerified), pods, afterword].filter(Boolean).join(' '),
    details: [...lines('Checked', passed), ...lines('Not checked', unchecked), ...notes],
    commands: [],
  };
}

/** The run's writes stay, and its pods are not ready. `skipped` are the titles of the steps that were not made. */
export function notReadyResult(journal: Journal, report: PodReport, skipped: readonly string[]): RunResult {
  const { run, plan } = journal;
  const unready = unreadyOf(report);
  const { checked = [], unchecked = [] } = coverageOf(report);
  const stays = rollsBack(plan)
    ? 'The rollback stays in effect: Kedge does not return to the state that you rolled back from.'
    : 'What the run wrote stays in effect.';
  const kedge = (...words: string[]): string => commandLine(['kedge', ...words, '-n', run.target.namespace]);
  const mayUndo =
    servedBefore(journal, report) &&
    (!plan.revision || plan.revision.copies === plan.newest?.number) &&
    skipped.length === 0 &&
    !plan.writes.some(startsJob) &&
    plan.writes.every(({ verb }) => verb === 'update' || verb === 'create' || verb === 'wait');
  return {
    message: [skipped.length > 0 ? 'Partly applied.' : applied(journal, false), describeNotReady(report), stays].join(
      ' ',
    ),
    details: [
      ...firstLines(
        unready.flatMap(({ name, text, problem }, index) => [
          ...(index > 0 ? [`${name}: ${text}.`] : []),
          ...(problem?.evidence.slice(0, EVIDENCE_SHOWN) ?? []),
        ]),
        LINES_SHOWN,
      ),
      ...lines('Not done', skipped),
      ...lines('Checked', checked),
      ...lines('Not checked', unchecked),
      ...report.notes,
    ],
    ...(skipped.length === 0 && { applied: true }),
    commands: [
      ...unready.flatMap((workload) => freeStuckPods(workload, journal)),
      ...(mayUndo ? [`${kedge('undo', run.id)}  # the pods were ready before this run`] : []),
      ...unready.slice(0, 1).map(watchCommand),
    ],
  };
}

export function notReconciledResult(problem: string): RunResult {
  return {
    ...resultOf(
      `Applied, but Kedge did not see the controller succeed. ${problem} What the run wrote stays in effect.`,
    ),
    applied: true,
  };
}

export function describeNotReady(report: PodReport): string {
  const [first] = unreadyOf(report);
  return [
    first && `${first.name} ${first.ref.kind === 'Job' ? 'has not completed' : 'is not ready'}: ${first.text}.`,
    report.gaveUp,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Whether the run broke pods that were ready, as opposed to failing to mend them or running out of time. */
export function servedBefore({ progress }: Journal, report: PodReport): boolean {
  const broken = unreadyOf(report).filter(({ problem }) => problem);
  return broken.length > 0 && broken.every(({ name }) => progress.servedBefore?.includes(name));
}

function unreadyOf({ workloads }: PodReport): WorkloadVerdict[] {
  const rank = ({ state, isChanged }: WorkloadVerdict): number => (state === 'failed' ? 0 : 2) + (isChanged ? 0 : 1);
  return workloads.filter(({ state }) => state === 'failed' || state === 'waiting').sort((a, b) => rank(a) - rank(b));
}

function applied({ plan: { revision, reconciler, newest } }: Journal, isVerified: boolean): string {
  const done = isVerified ? 'Applied and verified' : 'Applied';
  if (reconciler && !newest) return `${done}.`;
  return revision ? `${done} as revision ${revision.number}.` : `${done}. No revision was written.`;
}

function lines(label: string, clauses: readonly string[]): string[] {
  return firstLines(
    unique(clauses).map((clause) => `${label}: ${clause}.`),
    LINES_SHOWN,
  );
}

function freeStuckPods({ ref, name, problem, stuckPods }: WorkloadVerdict, { run, plan }: Journal): string[] {
  // A bare Pod has no controller to make a new one.
  if (!stuckPods?.length || ref.kind === 'Pod') return [];
  if (problem?.blocksRollout && plan.newest) {
    const { namespace, name: release } = run.target;
    return [commandLine(['kedge', 'run', 'replace-stuck-pods', `${namespace}/${release}`, `object=${name}`])];
  }
  const command = commandLine(['kubectl', '-n', ref.namespace!, 'delete', 'pod', ...stuckPods.slice(0, LINES_SHOWN)]);
  return [`${command}  # its ${ref.kind} then creates it again`];
}

function watchCommand({ ref, state }: WorkloadVerdict): string {
  const verb = state === 'waiting' && ref.apiVersion === 'apps/v1' ? ['rollout', 'status'] : ['describe'];
  return commandLine(['kubectl', '-n', ref.namespace!, ...verb, `${ref.kind.toLowerCase()}/${ref.name}`]);
}
