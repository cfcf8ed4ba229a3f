import { groupBy } from '../../base/collections.js';
import { capitalise, formatTime } from '../../base/words.js';
import { formatValue } from '../../model/manifest/show.js';
import { type Block, heading, list, paragraph, type Text } from '../../model/view/view.js';
import type { Confidence } from '../../sources/values/rendering.js';
import { describeFieldChange } from '../diff/entries.js';
import type { BlameEntry } from './blame.js';

const SURENESS: Record<Confidence, string> = {
  certain: "the chart's template confirms this",
  likely: 'no stored template confirms this',
};

export function blameView(title: string, entries: readonly BlameEntry[], notes: readonly string[]): Block[] {
  const revisions = [...groupBy(entries, ({ revision }) => revision).values()];
  return [
    heading(title),
    ...notes.map((text) => paragraph(text)),
    ...revisions.flatMap((changes) => [
      heading(`${capitalise(changes[0].when)} (${formatTime(changes[0].updated)})`),
      list(changes.map(line)),
    ]),
  ];
}

function line(entry: BlameEntry): Text {
  const what = entry.change === 'added' ? `set to ${formatValue(entry.after, 80)}` : describeFieldChange(entry);
  const why = [entry.input, entry.confidence && SURENESS[entry.confidence], entry.note].filter(Boolean).join('; ');
  return [{ code: entry.path }, ` ${what}${why ? `\n${capitalise(why)}.` : ''}`];
}
