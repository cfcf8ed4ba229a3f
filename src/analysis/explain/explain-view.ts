import { unique } from '../../base/collections.js';
import { count, firstLines, listOf } from '../../base/words.js';
import { type Finding, withoutConsequences } from '../../model/finding/finding.js';
import { findingView } from '../../model/finding/findings-view.js';
import { type Block, heading, list, note, paragraph } from '../../model/view/view.js';
import { isRecorded } from '../../sources/helm/release-state.js';
import { releasesIn, type Scope, type Unchecked } from '../../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../../sources/releases/scope-view.js';
import { isUnconfirmed, type WorkloadCoverage } from './observation/workloads.js';

const WORKLOADS_SHOWN = 10;

export function explainView(
  findings: readonly Finding[],
  unchecked: readonly Unchecked[],
  scopes: readonly Scope[],
  notes: readonly string[] = [],
  workloads: readonly WorkloadCoverage[] = [],
): Block[] {
  const isOneRelease = unique(scopes.flatMap(releasesIn).map(({ address }) => address)).length === 1;
  // Beside a finding, only a workload that is known not to be ready is worth a line.
  const open = workloads.filter(
    (each) => isUnconfirmed(each) || (findings.length === 0 && each.state === 'unobserved'),
  );
  const lines = open.map(
    (workload) => `${isOneRelease ? '' : `${workload.release}: `}${describeUnconfirmed(workload)}`,
  );
  return [
    ...withoutConsequences(findings).flatMap(findingView),
    ...(findings.length === 0 ? nothingFound(scopes, unchecked.length > 0, workloads) : []),
    ...(open.length > 0
      ? [paragraph({ strong: 'Not known to work yet:' }), list(firstLines(lines, WORKLOADS_SHOWN))]
      : []),
    ...uncheckedView(unchecked),
    ...notes.map((text) => note(text)),
  ];
}

function nothingFound(scopes: readonly Scope[], incomplete: boolean, workloads: readonly WorkloadCoverage[]): Block[] {
  const releases = scopes.flatMap(releasesIn);
  if (incomplete) return [paragraph('No findings in what could be read.')];
  if (releases.length === 0) return [paragraph(describeNoReleases(scopes))];
  const amount = (...states: WorkloadCoverage['state'][]): number =>
    workloads.filter(({ state }) => states.includes(state)).length;
  const reservation =
    amount('unread', 'unobserved') > 0
      ? ', but not all pods were checked'
      : amount('under-way') > 0
        ? ' so far, but not all workloads are ready'
        : '';
  const covered = [
    ...(releases.some(isRecorded) ? ["Helm's records"] : []),
    ...unique(releases.flatMap(({ reconciler }) => (reconciler ? `${reconciler.tool}'s status` : []))),
    'the live objects',
    ...(amount('ready') > 0 ? [`${count(amount('ready'), 'workload')} with ready pods`] : []),
    ...(amount('idle') > 0 ? [`${count(amount('idle'), 'workload')} with no pod wanted now`] : []),
  ];
  const rest = workloads.length === 0 ? ' They hold no workload, so no pods were checked.' : '';
  const subject = releases.length === 1 ? releases[0]!.address : count(releases.length, 'release');
  return [
    heading(`No findings for ${subject}${reservation}`, reservation ? 'info' : 'good'),
    note(`Checked ${listOf(covered)}.${rest}`),
  ];
}

function describeUnconfirmed({ object, state, progress, symptom }: WorkloadCoverage): string {
  const detail = state === 'unread' ? ' Its pods could not be listed.' : symptom ? ` So far, ${symptom}.` : '';
  return `${object}: ${progress}.${detail}`;
}
