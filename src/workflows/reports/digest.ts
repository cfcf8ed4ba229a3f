import { groupBy, unique } from '../../base/collections.js';
import { count, listOf, truncate } from '../../base/words.js';
import { placeOf } from '../../model/finding/finding.js';
import { type Block, list, note, paragraph, type Span } from '../../model/view/view.js';
import type { FindingSummary } from './finding-summary.js';

const SUMMARY_CHARACTERS = 200;
const CRITICAL_LINES = 15;
const CRITICAL_NAMES = 10;

export interface Digest<Item> {
  view: Block[];
  /** The findings that it spells out. */
  named: Item[];
}

/**
 * One line for each critical finding, and for the first finding of other releases until there are `most` lines.
 * Critical findings beyond `mostCritical` are counted apart, with their releases. An `addendum` ends its finding's line.
 */
export function digest<Item extends FindingSummary & { addendum?: string }>(
  findings: readonly Item[],
  most: number,
  remarks: (finding: Item) => (string | false | undefined)[],
  mostCritical: number = CRITICAL_LINES,
): Digest<Item> {
  const critical = findings.filter(({ severity }) => severity === 'critical');
  const others = groupBy(
    findings.filter(({ severity }) => severity !== 'critical'),
    placeOf,
  );
  // One noisy release does not crowd out the others.
  const firsts = new Set([...groupBy(critical, placeOf).values()].map(([first]) => first));
  const ranked = [...firsts, ...critical.filter((finding) => !firsts.has(finding))];
  const unnamed = new Set(ranked.slice(mostCritical));
  const leading = critical.filter((finding) => !unnamed.has(finding));
  const groups = [...others.values()];
  const shown = groups.slice(0, Math.max(0, most - leading.length));
  const rest = groups.slice(shown.length);

  const line = (finding: Item, more: number = 0): Span[] => {
    const said = [...remarks(finding), more > 0 && `${more} more in this release`].filter(Boolean);
    return [
      { code: placeOf(finding) },
      ` ${truncate(finding.summary, SUMMARY_CHARACTERS)}${said.length > 0 ? ` (${said.join('; ')})` : ''}`,
      ...(finding.addendum ? [` ${finding.addendum}`] : []),
    ];
  };
  const lines = [...leading.map((finding) => line(finding)), ...shown.map((some) => line(some[0], some.length - 1))];
  const alsoCritical = paragraph(
    { strong: count(unnamed.size, 'more critical finding') },
    ` in ${listOf(unique([...unnamed].map(placeOf)), CRITICAL_NAMES)}.`,
  );
  const more = `Not listed here: ${count(rest.flat().length, 'finding that is', 'findings that are')} not critical, in ${count(rest.length, 'release')}.`;
  return {
    view: [list(lines), ...(unnamed.size > 0 ? [alsoCritical] : []), ...(rest.length > 0 ? [note(more)] : [])],
    named: [...leading, ...shown.map(([first]) => first)],
  };
}
