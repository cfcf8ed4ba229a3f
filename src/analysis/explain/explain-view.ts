import { unique } from '../../base/collections.js';
import { count, firstLines, listOf } from '../../base/words.js';
import { type Finding, placeOf, withoutConsequences } from '../../model/finding/finding.js';
import { findingsView, findingView } from '../../model/finding/findings-view.js';
import { type Block, heading, list, note, paragraph } from '../../model/view/view.js';
import { isRecorded } from '../../sources/helm/release-state.js';
import { releasesIn, type Scope, type Unchecked } from '../../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../../sources/releases/scope-view.js';
import { isUnconfirmed, type WorkloadCoverage } from './observation/workloads.js';
import { overviewView, totalView } from './overview.js';
import { PASTED_ERROR } from './pasted-errors.js';

const WORKLOADS_SHOWN = 10;

/** `overview` gives each release one line where several have findings. */
export type Layout = 'full' | 'overview';

export function explainView(
  findings: readonly Finding[],
  unchecked: readonly Unchecked[],
  scopes: readonly Scope[],
  notes: readonly string[] = [],
  workloads: readonly WorkloadCoverage[] = [],
  layout: Layout = 'full',
): Block[] {
  const isOneRelease = unique(scopes.flatMap(releasesIn).map(({ address }) => address)).length === 1;
  // Whoever has just made a fix wants to know whether the release works now.
  const isSound = findings.every(({ code }) => code === 'fix-not-in-source');
  // Beside a finding, only a workload that is known not to be ready is worth a line.
  const open = workloads.filter((each) => isUnconfirmed(each) || (isSound && each.state === 'unobserved'));
  const lines = open.map(
    (workload) => `${isOneRelease ? '' : `${workload.release}: `}${describeUnconfirmed(workload)}`,
  );
  return [
    ...foundView(withoutConsequences(findings), scopes, layout, unchecked.length > 0),
    ...(isSound ? nothingFound(describeNoFindings(scopes, unchecked.length > 0, workloads, findings.length > 0)) : []),
    ...(open.length > 0
      ? [paragraph({ strong: 'Not known to work yet:' }), list(firstLines(lines, WORKLOADS_SHOWN))]
      : []),
    ...uncheckedView(unchecked),
    ...notes.map((text) => note(text)),
  ];
}

function foundView(findings: Finding[], scopes: readonly Scope[], layout: Layout, incomplete: boolean): Block[] {
  if (unique(findings.flatMap((finding) => (finding.subject === PASTED_ERROR ? [] : placeOf(finding)))).length < 2)
    return findingsView(findings);
  const total = [
    totalView(findings, scopes.flatMap(releasesIn).length),
    ...(incomplete ? [note('Not everything could be checked. The end of this answer says what.')] : []),
  ];
  if (layout === 'full') return [...total, ...findingsView(findings)];
  const isWide = scopes.length > 1 || !scopes[0]?.namespace;
  // A line needs a narrower question behind its button.
  const hasLine = ({ release, namespace, subject }: Finding): boolean =>
    subject !== PASTED_ERROR && (release !== null || (namespace !== null && isWide));
  return [
    ...total,
    ...overviewView(findings.filter(hasLine)),
    ...findings.filter((finding) => !hasLine(finding)).flatMap(findingView),
  ];
}

function nothingFound({ verdict, covered, isClear }: ReturnType<typeof describeNoFindings>): Block[] {
  return covered ? [heading(verdict, isClear ? 'good' : 'info'), note(covered)] : [paragraph(verdict)];
}

/** What "no findings" amounts to, and what it covers. */
export function describeNoFindings(
  scopes: readonly Scope[],
  incomplete: boolean,
  workloads: readonly WorkloadCoverage[],
  hasFixToCommit: boolean = false,
): { verdict: string; covered?: string; isClear: boolean } {
  const releases = scopes.flatMap(releasesIn);
  const none = hasFixToCommit ? 'No other findings' : 'No findings';
  if (incomplete) return { verdict: `${none} in what could be read.`, isClear: false };
  if (releases.length === 0) return { verdict: describeNoReleases(scopes), isClear: true };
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
  return {
    verdict: `${none} for ${subject}${reservation}`,
    covered: `Checked ${listOf(covered)}.${rest}`,
    isClear: !reservation,
  };
}

export function describeUnconfirmed({ object, state, progress, symptom }: WorkloadCoverage): string {
  const detail = state === 'unread' ? ' Its pods could not be listed.' : symptom ? ` So far, ${symptom}.` : '';
  return `${object}: ${progress}.${detail}`;
}
