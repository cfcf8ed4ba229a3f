import type { Explanation } from '../../analysis/explain/explain-scope.js';
import { describeNoFindings, describeUnconfirmed } from '../../analysis/explain/explain-view.js';
import { isUnconfirmed } from '../../analysis/explain/observation/workloads.js';
import { firstLines, formatTime, truncate } from '../../base/words.js';
import { withoutConsequences, type Finding } from '../../model/finding/finding.js';
import { findingView } from '../../model/finding/findings-view.js';
import { jsonSizeOf } from '../../model/view/fit.js';
import { heading, labelled, list, note, paragraph, suggestions, type Block } from '../../model/view/view.js';
import { releasesIn, type Scope } from '../../sources/releases/scope.js';

/** They leave room in one message for the caller's heading and the latest changes. */
const [FINDINGS_CHARACTERS, EVIDENCE_LINES] = [4000, 6];
const OTHERS_LISTED = 4;

type Found = Pick<Explanation, 'findings' | 'unchecked' | 'notes' | 'workloads'>;

/** The worst findings in full and a line for each of the rest, then `changes`. Finding nothing is never good news here. */
export function briefingView(found: Found, scope: Scope, changes: readonly Block[], now: Date): Block[] {
  const { address } = releasesIn(scope)[0]!;
  const findings = withoutConsequences(found.findings);
  const inFull = fitting(findings.filter(({ severity }) => severity !== 'info'));
  const others = findings.slice(inFull.length).map(({ summary }) => truncate(summary, 200));
  const unconfirmed = found.workloads.filter(isUnconfirmed).map(describeUnconfirmed);
  return [
    ...(inFull.length > 0 ? inFull.flatMap(findingView) : noCauseView(found, scope, address)),
    ...listed('Also found', others),
    ...listed('Not known to work yet', unconfirmed),
    ...listed(
      'Could not be checked',
      found.unchecked.map(({ reason }) => truncate(reason, 300)),
    ),
    ...changes,
    note([`Kedge looked at ${formatTime(now.getTime())}.`, ...found.notes].join(' ')),
    suggestions({ label: 'Explain', command: ['explain', address] }),
  ];
}

/** At least the first. */
function fitting(findings: readonly Finding[]): Finding[] {
  let room = FINDINGS_CHARACTERS;
  return findings
    .map((finding) => ({ ...finding, evidence: firstLines(finding.evidence, EVIDENCE_LINES) }))
    .filter((finding, index) => (room -= jsonSizeOf(findingView(finding))) >= 0 || index === 0);
}

function noCauseView({ unchecked, workloads }: Found, scope: Scope, address: string): Block[] {
  const { covered = 'Not everything could be checked.' } = describeNoFindings([scope], unchecked.length > 0, workloads);
  return [
    heading(`Kedge found no cause in ${address}`, 'warning'),
    paragraph(`${covered} Kedge does not see metrics, traffic, or what the application depends on.`),
  ];
}

function listed(label: string, lines: readonly string[]): Block[] {
  return lines.length > 0 ? [labelled(label), list(firstLines(lines, OTHERS_LISTED))] : [];
}
