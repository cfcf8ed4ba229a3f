import { groupBy } from '../../base/collections.js';
import { count, truncate } from '../../base/words.js';
import { placeOf } from '../../model/finding/finding.js';
import { type Block, list, note, type Span } from '../../model/view/view.js';
import type { FindingSummary } from './finding-summary.js';

const SUMMARY_CHARACTERS = 160;

/** One line for each of the first `most` releases, with its first finding. `named` are the findings that it spells out. */
export function digest<Item extends FindingSummary>(
  findings: readonly Item[],
  most: number,
  remarks: (finding: Item) => (string | false | undefined)[],
): { view: Block[]; named: Item[] } {
  const groups = [...groupBy(findings, placeOf).values()];
  const [shown, rest] = [groups.slice(0, most), groups.slice(most)];
  const lines = shown.map(([first, ...others]): Span[] => {
    const said = [...remarks(first), others.length > 0 && `${others.length} more in this release`].filter(Boolean);
    return [
      { code: placeOf(first) },
      ` ${truncate(first.summary, SUMMARY_CHARACTERS)}${said.length > 0 ? ` (${said.join('; ')})` : ''}`,
    ];
  });
  const more = `And ${count(rest.flat().length, 'finding')} in ${count(rest.length, 'more release')}.`;
  return { view: [list(lines), ...(rest.length > 0 ? [note(more)] : [])], named: shown.map(([first]) => first) };
}
