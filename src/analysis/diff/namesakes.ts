import { unique } from '../../base/collections.js';

/** What a chart's templates know of a release. */
export interface ReleaseNaming {
  name: string;
  namespace: string;
  chart: string;
}

const WORD_CHARACTER = /[A-Za-z\d]/;

/** Tells whether two texts differ only where one has the first release's name or namespace, and the other the second's. */
export class Namesakes {
  private readonly pairs: [string, string][];
  private readonly names: string[];

  constructor(first: ReleaseNaming, second: ReleaseNaming) {
    const pairs: [string, string][] = [
      [first.name, second.name],
      [fullNameOf(first), fullNameOf(second)],
      [first.namespace, second.namespace],
    ];
    this.pairs = pairs.filter(([left, right]) => left !== right);
    this.names = unique(this.pairs.flat().flatMap(wordsOf));
  }

  /** Namesakes have the same key, so a long list is searched by it. */
  keyOf(text: string): string {
    return wordsOf(text)
      .filter((word) => !this.names.includes(word))
      .join(' ');
  }

  /** A name may also stand in both as it is, as when a release is named like its chart. So every reading is tried. */
  match(left: string, right: string): boolean {
    const open: [number, number][] = [[0, 0]];
    const tried = new Set<string>();
    for (let next = open.pop(); next; next = open.pop()) {
      for (let [i, j] = next; ; i++, j++) {
        if (i === left.length && j === right.length) return true;
        for (const [one, other] of this.pairs) {
          if (!isWordAt(left, i, one) || !isWordAt(right, j, other)) continue;
          const after: [number, number] = [i + one.length, j + other.length];
          if (!tried.has(after.join())) open.push(after);
          tried.add(after.join());
        }
        if (left[i] !== right[j]) break;
      }
    }
    return false;
  }
}

/** As the `fullname` helper of `helm create` has it, which most charts keep. */
function fullNameOf({ name, chart }: ReleaseNaming): string {
  return name.includes(chart) ? name : `${name}-${chart}`;
}

function wordsOf(text: string): string[] {
  return text.match(/[A-Za-z\d]+/g) ?? [];
}

function isWordAt(text: string, index: number, word: string): boolean {
  return (
    text.startsWith(word, index) &&
    !WORD_CHARACTER.test(text.charAt(index - 1)) &&
    !WORD_CHARACTER.test(text.charAt(index + word.length))
  );
}
