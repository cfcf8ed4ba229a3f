import { groupBy, unique } from '../../base/collections.js';
import { count, truncate } from '../../base/words.js';
import { explainCommand, type Finding, placeOf } from '../../model/finding/finding.js';
import { countFindings } from '../../model/finding/findings-view.js';
import { type Block, heading, row } from '../../model/view/view.js';

const SUMMARY_CHARACTERS = 200;

/** Findings in several places: how many, and where. */
export function totalView(findings: readonly Finding[], releases: number): Block {
  const affected = unique(findings.filter(({ release }) => release !== null).map(placeOf)).length;
  const where = affected > 0 ? ` in ${affected} of ${count(Math.max(releases, affected), 'release')}` : '';
  const outside = affected > 0 && findings.some(({ release }) => release === null) ? ', and outside any release' : '';
  return heading(`${countFindings(findings)}${where}${outside}`, findings[0]?.severity);
}

/** One line for each place, with the button that explains it. `findings` are worst first. */
export function overviewView(findings: readonly Finding[]): Block[] {
  const places = [...groupBy(findings, placeOf).values()];
  const isOneCluster = unique(findings.map(({ cluster }) => cluster)).length === 1;
  const nameOf = (finding: Finding): string => {
    const name = placeOf(isOneCluster && finding.namespace ? { ...finding, cluster: '' } : finding);
    return finding.release ? name : `${name}, outside any release`;
  };
  return places.map(([worst, ...others]) => {
    // A summary's first sentence is its impact.
    const [impact = ''] = worst.summary.split(/(?<=\.) (?=[A-Z\d])/);
    const more = others.length > 0 ? ` (and ${count(others.length, 'more finding')})` : '';
    const text = `${nameOf(worst)}\n${truncate(impact, SUMMARY_CHARACTERS)}${more}`;
    return row(text, explainCommand(worst), worst.severity);
  });
}
