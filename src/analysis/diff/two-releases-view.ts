import { count, listOf } from '../../base/words.js';
import type { Json } from '../../model/manifest/json.js';
import { formatValue } from '../../model/manifest/show.js';
import { HIDDEN } from '../../model/masking/free-texts.js';
import { MASK } from '../../model/masking/masker.js';
import { type Block, codeBlock, heading, list, note, paragraph, type Text } from '../../model/view/view.js';
import { describeSide, FIELDS_LISTED } from './diff-view.js';
import type { FieldEntry } from './entries.js';
import type { ReleasesDiff } from './two-releases.js';

const VALUE_SHOWN = 80;

/** Short names of the first release and of the other. */
type Labels = readonly [string, string];

/** An object's unified diff is shown where its fields do not tell all, or with `wholeObjects`. */
export function releasesDiffView(result: ReleasesDiff, wholeObjects: boolean = false): Block[] {
  const { other, from, to, chart, values, objects, namesOnly } = result;
  const [first, second] = [result, other].map(({ cluster, namespace, name }) => `${cluster}/${namespace}/${name}`);
  const differing = (['cluster', 'namespace', 'name'] as const).find((part) => result[part] !== other[part])!;
  const labels: Labels = [result[differing], other[differing]];
  const notes = [
    `This compares Helm's records: ${describeSide(from)} of ${labels[0]} and ${describeSide(to)} of ${labels[1]}. To check the live objects, run drift on each.`,
    ...(namesOnly.length > 0
      ? [`Left out: ${count(namesOnly.length, 'place')} where only the release's name or namespace differs.`]
      : []),
  ].map((text) => note(text));
  // A failed or stale revision can be the very reason why one of them does not work.
  const caveats = result.notes.map((text) => paragraph(text));
  if (!result.differs) {
    const sides = `${describeSide(from)} of ${first} and ${describeSide(to)} of ${second}`;
    return [heading(`No differences between ${sides}`, caveats.length > 0 ? 'info' : 'good'), ...caveats, ...notes];
  }

  const section = (title: string, lines: Text[]): Block[] => (lines.length > 0 ? [heading(title), list(lines)] : []);
  const only = (change: string): Text[] =>
    objects.filter((each) => each.change === change).map(({ object, hook }) => `${object}${hook ? ' (a hook)' : ''}`);
  return [
    heading(`Differences between ${first} and ${second}`),
    paragraph(summarise(result, labels)),
    ...caveats,
    ...notes,
    ...section(
      'Chart',
      (chart ?? []).map((field) => fieldLine(field, labels)),
    ),
    ...section(
      'Supplied values',
      (values ?? []).map((field) => fieldLine(field, labels)),
    ),
    ...section(`Only in ${labels[0]}`, only('removed')),
    ...section(`Only in ${labels[1]}`, only('added')),
    ...objects
      .filter(({ change }) => change === 'changed')
      .flatMap((object) => objectView(object, labels, wholeObjects)),
  ];
}

function summarise({ chart, values, objects }: ReleasesDiff, labels: Labels): string {
  const amount = (change: string): number => objects.filter((each) => each.change === change).length;
  const parts = [
    chart?.length && 'the chart',
    values?.length && count(values.length, 'supplied value'),
    amount('changed') && count(amount('changed'), 'object'),
  ].filter((part) => typeof part === 'string');
  return [
    parts.length > 0 && `They differ in ${listOf(parts)}.`,
    ...(['removed', 'added'] as const).map(
      (change, side) =>
        amount(change) > 0 && `${count(amount(change), 'object is', 'objects are')} only in ${labels[side]}.`,
    ),
    objects.length === 0 && 'Their manifests do not differ.',
  ]
    .filter(Boolean)
    .join(' ');
}

function objectView(entry: ReleasesDiff['objects'][number], labels: Labels, wholeObjects: boolean): Block[] {
  const { object, otherObject, hook, suppressed, fields, diff } = entry;
  const facts = [
    otherObject && `${otherObject} in ${labels[1]}`,
    hook && `${hook.join(', ')} hook`,
    suppressed && 'contents suppressed',
  ].filter(Boolean);
  const unlisted = fields.length - FIELDS_LISTED;
  const lines = [
    ...fields.slice(0, FIELDS_LISTED).map((field) => fieldLine(field, labels)),
    ...(unlisted > 0 ? [`${unlisted} more`] : []),
  ];
  const needsDiff = wholeObjects || unlisted > 0 || fields.some(({ before, after }) => isLong(before) || isLong(after));
  return [
    heading(object),
    ...(facts.length > 0 ? [note(facts.join(' · '))] : []),
    ...(lines.length > 0 ? [list(lines)] : []),
    ...(diff && needsDiff ? [codeBlock(`--- ${labels[0]}\n+++ ${labels[1]}\n${diff}`, true)] : []),
  ];
}

function isLong(value: Json): boolean {
  return JSON.stringify(value).length > VALUE_SHOWN || hasLines(value);
}

function hasLines(value: Json): boolean {
  return typeof value === 'string' && /\n./.test(value);
}

function fieldLine({ path, change, before, after }: FieldEntry, [first, second]: Labels): Text {
  const [one, other] = [before, after].map((value) => formatValue(value, VALUE_SHOWN)) as [string, string];
  const said = (): string => {
    if (change === 'removed') return `is ${one} in ${first}, and not set in ${second}`;
    if (change === 'added') return `is not set in ${first}, and ${other} in ${second}`;
    if (before === MASK || before === HIDDEN) return `differs ${before}`;
    // Two long values can start alike.
    if (one === other || hasLines(before) || hasLines(after)) return 'differs';
    return `is ${one} in ${first}, and ${other} in ${second}`;
  };
  return [{ code: path }, ` ${said()}`];
}
