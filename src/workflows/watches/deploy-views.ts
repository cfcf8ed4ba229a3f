import { unique } from '../../base/collections.js';
import { describeDuration, firstLines, formatTime, listOf } from '../../base/words.js';
import { type Block, heading, labelled, list, note, paragraph, suggestions } from '../../model/view/view.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import type { FailedDeploy } from './failed-deploys.js';
import type { RolloutVerdict } from './judge-rollout.js';
import type { Rollout } from './read-rollout.js';
import { isUninstalling } from './release-progress.js';

const SYMPTOMS_SHOWN = 4;

export function describeSymptoms(symptoms: RolloutVerdict['symptoms']): string[] {
  const lines = symptoms.map(({ workload, problem }) => `${workload.name}: ${problem.summary}.`);
  return firstLines(unique(lines), SYMPTOMS_SHOWN);
}

/** The start of a message about a revision that Helm gave up, or whose record is gone. */
export function failedDeployView(address: string, deploy: FailedDeploy, history: readonly RecordRef[]): Block[] {
  const { number, ref, seen } = deploy;
  const standing = history.filter(({ status }) => !isUninstalling(status));
  const newest = standing.at(-1);
  if (ref) {
    // A record that is superseded has lost the time of its failure.
    const when = ref.status === 'failed' ? ` at ${formatTime(ref.modifiedAt)}` : '';
    const since = newest && newest !== ref ? ` ${describeNewest(newest)}` : '';
    return [
      heading(`A deploy of ${address} failed`, 'critical'),
      paragraph(`Revision ${number} failed${when}.${since}`),
    ];
  }
  const since = newest ? describeNewest(newest) : 'Helm has no deployed revision of the release now.';
  const [title, what] =
    seen!.status === 'failed'
      ? ['failed', `Revision ${number} failed, and its record has been removed.`]
      : seen!.isRemoved
        ? ['did not finish', `Revision ${number} was removed while it was ${seen!.status}.`]
        : ['may have failed', `Revision ${number} was ${seen!.status}, and is gone. Kedge did not see how it ended.`];
  const why =
    seen!.status === 'pending-install'
      ? ' Helm removes an install that fails under --atomic or --rollback-on-failure.'
      : '';
  return [heading(`A deploy of ${address} ${title}`, 'critical'), paragraph(`${what}${why} ${since}`)];
}

function describeNewest({ number, status }: RecordRef): string {
  if (status === 'pending-rollback') return `Helm has begun to roll back, in revision ${number}.`;
  return `The newest revision is now ${number}, which ${status === 'failed' ? 'failed too' : `is ${status}`}.`;
}

export function lastSymptomsView({ seen }: FailedDeploy): Block[] {
  return seen?.symptoms ? [labelled('What Kedge saw while it ran'), list(seen.symptoms)] : [];
}

/** For a failure that `explain` no longer shows by itself. `error` is masked. */
export function pastErrorView(address: string, error: string | undefined): Block[] {
  const command = ['explain', address];
  if (error)
    return [
      labelled("Helm's error", error),
      suggestions({ label: 'Explain', command: [...command, '--error', error] }),
    ];
  return [
    paragraph("Kedge could not read Helm's error. Take it from the output of the deploy, and give it to ", {
      code: `/kedge explain ${address} --error "…"`,
    }),
  ];
}

/** The start of a message about pods that fail, or about a revision that stays pending. */
export function badRolloutView(address: string, newest: RecordRef, verdict: RolloutVerdict, now: number): Block[] {
  const { number, status, createdAt } = newest;
  if (verdict.state === 'stalled') {
    const idle = verdict.clocks.idle === undefined ? '' : ' Kedge sees no hook or pod that Helm could be waiting for.';
    return [
      heading(`A deploy of ${address} has not finished`, 'warning'),
      paragraph(`Revision ${number} has been ${status} for ${describeDuration(now - createdAt)}.${idle}`),
    ];
  }
  const names = unique(verdict.symptoms.map(({ workload }) => workload.name));
  const failing = `${listOf(names, SYMPTOMS_SHOWN)} ${names.length === 1 ? 'is' : 'are'} failing`;
  return [
    heading(`A deploy of ${address} is failing`, 'critical'),
    paragraph(
      isPending(status)
        ? `Revision ${number} is still ${status}, and ${failing}. Helm may still be waiting.`
        : `Helm marked revision ${number} as deployed at ${formatTime(newest.modifiedAt)}, but ${failing}.`,
    ),
  ];
}

export function retryView(number: number): Block[] {
  return [
    paragraph(
      `The controller tried again in revision ${number}, and that went wrong too. The chart version and the values, secrets aside, were the same. Kedge does not post its further tries.`,
    ),
  ];
}

/** Pods also stop failing when someone deletes their workload or scales it to 0, and that is no good news. */
export function recoveryView(
  address: string,
  newest: RecordRef,
  isRollback: boolean,
  { workloads, missing }: Pick<Rollout, 'workloads' | 'missing'>,
): Block[] {
  const stopped = workloads.filter(({ health }) => health.wanted === 0 && !['Job', 'Pod'].includes(health.ref.kind));
  const podless = [...missing, ...stopped.map(({ name }) => name)];
  const lines = [
    ...missing.map((name) => `${name}: does not exist.`),
    ...unique([...stopped, ...workloads]).map(({ name, health }) => `${name}: ${health.progress}.`),
  ];
  const deployed = `Revision ${newest.number} of ${address} is deployed`;
  return [
    podless.length > 0
      ? heading(`${deployed}, but ${listOf(podless, 2)} ${podless.length > 1 ? 'have' : 'has'} no pods`, 'warning')
      : heading(`${deployed}${lines.length > 0 ? ', and its workloads are ready' : ''}`, 'good'),
    ...(isRollback
      ? [paragraph('It went back to an earlier revision, so the changes of the bad deploy are not deployed.')]
      : []),
    ...(lines.length > 0 ? [list(firstLines(lines, SYMPTOMS_SHOWN))] : []),
    note(`Kedge checked Helm's record${lines.length > 0 ? " and the workloads' status" : ''}, and nothing else.`),
    suggestions({ label: 'Explain', command: ['explain', address] }),
  ];
}
