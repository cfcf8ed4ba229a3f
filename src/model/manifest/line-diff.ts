// Every scan loads this file, and the package's entry point takes far longer to import.
import { diffArrays } from 'diff/lib/diff/array.js';
import { remember } from '../../base/collections.js';

/** A line that both texts have: its index in the old one, and in the new one. */
export type LinePair = [number, number];

/** The exact search takes up to lines × edits steps, so a longer text gets fewer edits. */
const MOST_STEPS = 20_000_000;
const MOST_EDITS = 1000;
const MOST_SPLITS = 3;

interface Search {
  /** Each line as a number, which is the same for the same text. */
  old: number[];
  fresh: number[];
  edits: number;
  kept: LinePair[];
}

/**
 * The lines that stay, in order. It finds as many as there are, unless very many lines that both texts have were moved
 * or repeated. Then it splits the texts at lines that are easy to pair, and searches the parts.
 */
export function keptLines(before: readonly string[], after: readonly string[]): LinePair[] {
  const numbers = new Map<string, number>();
  const numbered = (lines: readonly string[]): number[] =>
    lines.map((line) => remember(numbers, line, () => numbers.size));
  const edits = Math.min(MOST_EDITS, Math.ceil(MOST_STEPS / (before.length + after.length)));
  const search: Search = { old: numbered(before), fresh: numbered(after), edits, kept: [] };
  pairBetween(search, [0, 0], [before.length, after.length], MOST_SPLITS);
  return search.kept;
}

function pairBetween(search: Search, [a, b]: LinePair, [aEnd, bEnd]: LinePair, splits: number): void {
  const { old, fresh, kept } = search;
  while (a < aEnd && b < bEnd && old[a] === fresh[b]) kept.push([a++, b++]);
  let tail = 0;
  while (a < aEnd - tail && b < bEnd - tail && old[aEnd - tail - 1] === fresh[bEnd - tail - 1]) tail++;
  const end: LinePair = [aEnd - tail, bEnd - tail];
  if (a < end[0] && b < end[1]) pairChanged(search, [a, b], end, splits);
  for (; tail > 0; tail--) kept.push([aEnd - tail, bEnd - tail]);
}

function pairChanged(search: Search, start: LinePair, end: LinePair, splits: number): void {
  const { old, fresh, edits, kept } = search;
  const [inOld, inFresh] = [placesOf(old, start[0], end[0]), placesOf(fresh, start[1], end[1])];
  // A line that only one side has cannot stay, so it need not count against the edits.
  const left = range(start[0], end[0]).filter((index) => inFresh.has(old[index]!));
  const right = range(start[1], end[1]).filter((index) => inOld.has(fresh[index]!));
  const changes = diffArrays(
    left.map((index) => old[index]),
    right.map((index) => fresh[index]),
    { maxEditLength: edits },
  );
  if (changes) {
    let [a, b] = [0, 0];
    for (const { added, removed, count } of changes) {
      if (added) b += count;
      else if (removed) a += count;
      else for (let line = 0; line < count; line++) kept.push([left[a++]!, right[b++]!]);
    }
    return;
  }
  if (splits === 0) return;
  let from = start;
  for (const anchor of longestAscending(likelyPairs(inOld, inFresh))) {
    pairBetween(search, from, anchor, splits - 1);
    kept.push(anchor);
    from = [anchor[0] + 1, anchor[1] + 1];
  }
  pairBetween(search, from, end, splits - 1);
}

function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

function placesOf(lines: readonly number[], start: number, end: number): Map<number, number[]> {
  const places = new Map<number, number[]>();
  for (let index = start; index < end; index++) remember(places, lines[index]!, () => []).push(index);
  return places;
}

/** Lines that each side has once. Failing those, lines that each has equally often, or else any, paired in turn. */
function likelyPairs(inOld: Map<number, number[]>, inFresh: Map<number, number[]>): LinePair[] {
  const shared = [...inOld].map(([line, places]) => [places, inFresh.get(line) ?? []] as const);
  const even = shared.filter(([old, fresh]) => old.length === fresh.length);
  const single = even.filter(([old]) => old.length === 1);
  return ([single, even].find(({ length }) => length > 0) ?? shared)
    .flatMap(([old, fresh]) => old.slice(0, fresh.length).map((place, turn): LinePair => [place, fresh[turn]!]))
    .sort((a, b) => a[0] - b[0]);
}

/** The most pairs that are in order in the new text too, by patience sorting. */
function longestAscending(pairs: readonly LinePair[]): LinePair[] {
  const ends: number[] = [];
  const previous: (number | undefined)[] = [];
  for (const [index, [, place]] of pairs.entries()) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (pairs[ends[middle]!]![1] < place) low = middle + 1;
      else high = middle;
    }
    previous.push(ends[low - 1]);
    ends[low] = index;
  }
  const chain: LinePair[] = [];
  for (let index = ends.at(-1); index !== undefined; index = previous[index]) chain.push(pairs[index]!);
  return chain.reverse();
}
