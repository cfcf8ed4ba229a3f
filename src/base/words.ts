export function count(amount: number, noun: string, plural: string = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** "a, b and c", cut short after `most` items. A last one is named, which takes no more room than counting it. */
export function listOf(items: readonly (string | number)[], most: number = 6): string {
  const shown = items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

/** The first `most` lines, and one that counts the rest. */
export function firstLines(lines: readonly string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `${lines.length - most} more.`] : [...lines];
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function asSentence(text: string): string {
  return text.replace(/(?<![.?!…])$/, '.');
}

export function truncate(text: string, length: number): string {
  // Cutting between the halves of a surrogate pair would leave invalid text.
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function formatTime(time: string | number | null | undefined): string {
  const date = new Date(time ?? NaN);
  return Number.isNaN(date.getTime()) ? 'unknown' : `${date.toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** A command line that a POSIX shell, and Slack's `/kedge`, split back into these words. */
export function commandLine(words: readonly (string | number)[]): string {
  return words
    .map(String)
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`))
    .join(' ');
}

export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };

/** Milliseconds in a span such as `90s`, `1h30m` or `7d`. */
export function parseSpan(text: string): number | undefined {
  if (!/^(\d+[smhd])+$/.test(text)) return undefined;
  return [...text.matchAll(/(\d+)(.)/g)].reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit!]!, 0);
}

export function describeDuration(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 2) return count(Math.max(0, Math.round(ms / 1000)), 'second');
  if (minutes < 120) return count(minutes, 'minute');
  return minutes < 48 * 60 ? count(Math.floor(minutes / 60), 'hour') : count(Math.floor(minutes / 1440), 'day');
}
