export const MASK = '(masked)';
export const MASK_CHANGED = '(masked, changed)';

/** A part of a text: from `start` up to `end`. */
export type TextSpan = [start: number, end: number];

/** In order, with those that overlap or touch made one. */
export function mergeSpans(spans: readonly TextSpan[]): TextSpan[] {
  const merged: TextSpan[] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else if (end > start) merged.push([start, end]);
  }
  return merged;
}

export function replaceSpans(text: string, spans: readonly TextSpan[], mask: string): string {
  let result = '';
  let copied = 0;
  for (const [start, end] of mergeSpans(spans)) {
    result += text.slice(copied, start) + mask;
    copied = end;
  }
  return result + text.slice(copied);
}

/** What a sticky pattern matches at `index`. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Where the match of a sticky pattern at `index` ends, or `index` if there is none. */
export function endOf(pattern: RegExp, text: string, index: number): number {
  return index + (matchAt(pattern, text, index)?.[0].length ?? 0);
}

/** Each match's group `secret`, where `accepts` agrees. The pattern needs the flags `g` and `d`. */
export function spansMatching(
  pattern: RegExp,
  text: string,
  accepts: (groups: Record<string, string>) => boolean = () => true,
): TextSpan[] {
  const spans: TextSpan[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text))
    if (accepts(match.groups!)) spans.push(match.indices!.groups!.secret!);
  return spans;
}
