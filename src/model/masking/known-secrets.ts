import { detached, remember } from '../../base/collections.js';
import type { TextSpan } from '../credentials/spans.js';

/** A shorter text turns up by chance. */
const SHORTEST = 8;
/** Unless it mixes both cases with digits, and stands as a word of its own. */
const SHORT_AND_RARE = /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?!\d+[KMGT]i$)[A-Za-z\d]{5,7}$/;

/** Secret values, found in one pass over a text however many they are. */
export class KnownSecrets {
  private byStart = new Map<string, Set<string>>();
  private short = new Set<string>();
  private starts: RegExp | undefined;

  /** Tracks `secret` as it is, and as base64, JSON and a URL would spell it. */
  add(secret: string): void {
    for (const plain of new Set([secret, secret.trim()])) {
      if (plain.length < SHORTEST) {
        if (SHORT_AND_RARE.test(plain)) this.short.add(plain);
        continue;
      }
      const query = new URLSearchParams({ '': plain }).toString().slice(1);
      const spellings = [Buffer.from(plain).toString('base64'), JSON.stringify(plain).slice(1, -1), query];
      for (const spelling of [plain, ...spellings, query.replaceAll('+', '%20')]) {
        remember(this.byStart, spelling.slice(0, SHORTEST), () => new Set()).add(spelling);
      }
      this.starts = undefined;
    }
  }

  copy(): KnownSecrets {
    const copy = new KnownSecrets();
    [copy.byStart, copy.short] = detached([this.byStart, this.short] as const);
    return copy;
  }

  find(text: string): TextSpan[] {
    const spans = this.findLong(text);
    for (const { 0: word, index } of this.short.size > 0 ? text.matchAll(/[A-Za-z\d]{5,}/g) : [])
      if (this.short.has(word)) spans.push([index, index + word.length]);
    return spans;
  }

  /** Whether the text is nothing but one secret of full length, or several that overlap. */
  covers(text: string): boolean {
    const reached = this.findLong(text).reduce((end, span) => (span[0] < (end || 1) ? Math.max(end, span[1]) : end), 0);
    return reached > 0 && reached === text.length;
  }

  private findLong(text: string): TextSpan[] {
    if (text.length < SHORTEST || this.byStart.size === 0) return [];
    const escape = (start: string): string => start.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
    const starts = (this.starts ??= new RegExp([...this.byStart.keys()].map(escape).join('|'), 'g'));
    const spans: TextSpan[] = [];
    for (let match = starts.exec(text); match; match = starts.exec(text)) {
      const { index } = match;
      for (const secret of this.byStart.get(match[0])!)
        if (text.startsWith(secret, index)) spans.push([index, index + secret.length]);
      starts.lastIndex = index + 1;
    }
    return spans;
  }
}
