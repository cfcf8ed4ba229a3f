import { remember } from '../../base/collections.js';

/** A shorter text turns up by chance. */
const SHORTEST = 8;

/** Secret values, found in one pass over a text however many they are. */
export class KnownSecrets {
  private readonly byStart = new Map<string, Set<string>>();
  private starts: RegExp | undefined;

  /** Tracks `secret` as it is, and as base64, JSON and a URL would spell it. */
  add(secret: string): void {
    for (const plain of new Set([secret, secret.trim()])) {
      if (plain.length < SHORTEST) continue;
      const query = new URLSearchParams({ '': plain }).toString().slice(1);
      const spellings = [Buffer.from(plain).toString('base64'), JSON.stringify(plain).slice(1, -1), query];
      for (const spelling of [plain, ...spellings, query.replaceAll('+', '%20')]) {
        remember(this.byStart, spelling.slice(0, SHORTEST), () => new Set()).add(spelling);
      }
      this.starts = undefined;
    }
  }

  hide(text: string, mask: string): string {
    if (text.length < SHORTEST || this.byStart.size === 0) return text;
    const escape = (start: string): string => start.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
    const starts = (this.starts ??= new RegExp([...this.byStart.keys()].map(escape).join('|'), 'g'));
    let result = '';
    let copied = 0;
    for (let match = starts.exec(text); match; match = starts.exec(text)) {
      const { index } = match;
      for (const secret of this.byStart.get(match[0])!) {
        if (!text.startsWith(secret, index)) continue;
        // Secrets that overlap share one mask.
        if (index >= copied) result += text.slice(copied, index) + mask;
        copied = Math.max(copied, index + secret.length);
      }
      starts.lastIndex = index + 1;
    }
    return result + text.slice(copied);
  }
}
