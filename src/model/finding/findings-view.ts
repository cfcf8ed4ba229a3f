import { groupBy } from '../../base/collections.js';
import { count } from '../../base/words.js';
import { type Block, heading, labelled, list, note, suggestions } from '../view/view.js';
import { type Finding, placeOf, remedyCommand, type Severity, worstFirst } from './finding.js';
import { sourceChangeView } from './source-change.js';

/** Impact first, then cause, evidence and the fix. */
export function findingView(finding: Finding): Block[] {
  return detailView(finding, describePlace(finding));
}

/** Several findings. Whatever holds for all of one release's is said once. */
export function findingsView(findings: readonly Finding[]): Block[] {
  const [first] = findings;
  if (!first || findings.length === 1) return findings.flatMap(findingView);
  if (findings.some((finding) => placeOf(finding) !== placeOf(first)))
    return findings.flatMap((finding) => detailView(finding, [placeOf(finding)]));
  const evidence = first.evidence.filter((line) => findings.every((finding) => finding.evidence.includes(line)));
  const advice = findings.every((finding) => finding.remedy && finding.advice === first.advice) ? first.advice : null;
  const own = findings.map((finding) => ({
    ...finding,
    evidence: finding.evidence.filter((line) => !evidence.includes(line)),
    advice: advice ? null : finding.advice,
  }));
  const shared = [...evidence, ...(advice ? [advice] : [])];
  return [
    heading(`${placeOf(first)} has ${countFindings(findings)}`),
    ...(first.driver ? [note(`Deployed by ${first.driver}.`)] : []),
    ...own.flatMap((finding) => detailView(finding, [])),
    ...(shared.length > 0 ? [heading('For all of these'), list(shared)] : []),
  ];
}

/** "3 findings (1 critical, 2 warnings)". */
export function countFindings(findings: readonly Pick<Finding, 'severity'>[]): string {
  const nouns: Record<Severity, [string, string]> = {
    critical: ['critical', 'critical'],
    warning: ['warning', 'warnings'],
    info: ['for information', 'for information'],
  };
  const groups = [...groupBy(worstFirst(findings), ({ severity }) => severity)];
  const parts = groups.map(([severity, { length }]) => {
    const [one, several] = nouns[severity];
    if (groups.length > 1) return count(length, one, several);
    return length === 1 ? one : `all ${several}`;
  });
  return `${count(findings.length, 'finding')} (${parts.join(', ')})`;
}

function describePlace(finding: Finding): string[] {
  return [placeOf(finding), ...(finding.driver ? [`deployed by ${finding.driver}`] : [])];
}

function detailView(finding: Finding, place: string[]): Block[] {
  const { code, severity, summary, cause, evidence, remedy, alternatives, advice } = finding;
  const remedies = [...(remedy ? [remedy] : []), ...alternatives];
  return [
    heading(summary, severity),
    note([severity, code, ...place].join(' · ')),
    labelled('Cause', cause),
    ...(evidence.length > 0 ? [labelled('Evidence'), list(evidence)] : []),
    ...(advice ? [labelled(remedy ? 'Note' : 'Fix', advice)] : []),
    suggestions(...remedies.map((each) => ({ ...remedyCommand(each, placeOf(finding)), primary: each === remedy }))),
    ...sourceChangeView(finding.sourceChange, code === 'live-drift' ? 'To keep the live state for good' : undefined),
  ];
}
