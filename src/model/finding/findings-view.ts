import { type Block, heading, labelled, list, note, suggestions } from '../view/view.js';
import { type Finding, placeOf, remedyCommand } from './finding.js';

/** Impact first, then cause, evidence and the fix. */
export function findingView(finding: Finding): Block[] {
  const { code, severity, summary, cause, evidence, remedy, alternatives, advice, driver } = finding;
  const remedies = [...(remedy ? [remedy] : []), ...alternatives];
  return [
    heading(summary, severity),
    note([severity, code, placeOf(finding), ...(driver ? [`deployed by ${driver}`] : [])].join(' · ')),
    labelled('Cause', cause),
    ...(evidence.length > 0 ? [labelled('Evidence'), list(evidence)] : []),
    ...(advice ? [labelled(remedy ? 'Note' : 'Fix', advice)] : []),
    suggestions(...remedies.map((each) => ({ ...remedyCommand(each, placeOf(finding)), primary: each === remedy }))),
  ];
}
