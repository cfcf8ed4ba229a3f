/** What a command shows, before a renderer makes it terminal text or Block Kit. A string is never markup. */
export type Block =
  | { kind: 'heading'; text: Text; tone?: Tone }
  | { kind: 'text'; text: Text }
  | { kind: 'note'; text: Text }
  | { kind: 'list'; items: Text[]; numbered?: boolean }
  | { kind: 'code'; text: string; diff?: boolean }
  | { kind: 'table'; columns: string[]; rows: string[][] }
  // Reports that wait to be posted store their blocks, so these keys keep their spelling.
  | { kind: 'offers'; offers: SuggestedCommand[] };

export type Tone = 'good' | 'info' | 'warning' | 'critical';
export type Span =
  string | { code: string } | { strong: string } | { user: string; name: string } | { channel: string };
export type Text = Span | Span[];

/** A next step: a command line in a terminal, a button in Slack. */
export interface SuggestedCommand {
  label: string;
  /** The words after `kedge`. */
  command: string[];
  primary?: boolean;
  /** Flags whose values the person is asked for first. */
  asks?: { flag: string; label: string; type: 'text' | 'date' }[];
  choose?: Choice;
}

/** The person first picks one or more of `among`. Each adds `input=value` to the command. */
export type Choice = { input: string; among: string[] };

export const heading = (text: Text, tone?: Tone): Block => ({ kind: 'heading', text, tone });
export const paragraph = (...spans: Span[]): Block => ({ kind: 'text', text: spans });
export const labelled = (label: string, ...spans: Span[]): Block => paragraph({ strong: `${label}: ` }, ...spans);
export const note = (...spans: Span[]): Block => ({ kind: 'note', text: spans });
export const list = (items: Text[], numbered?: boolean): Block => ({ kind: 'list', items, numbered });
export const codeBlock = (text: string, diff?: boolean): Block => ({ kind: 'code', text, diff });
export const table = (columns: string[], rows: string[][]): Block => ({ kind: 'table', columns, rows });
export const suggestions = (...items: SuggestedCommand[]): Block => ({ kind: 'offers', offers: items });

export function spansOf(text: Text): Span[] {
  return Array.isArray(text) ? text : [text];
}

export function plainText(text: Text): string {
  const plain = (span: Span): string => {
    if (typeof span === 'string') return span;
    if ('user' in span) return span.name;
    if ('code' in span) return span.code;
    return 'strong' in span ? span.strong : `#${span.channel}`;
  };
  return spansOf(text).map(plain).join('');
}

/** Rows in aligned columns. */
export function tableLines({ columns, rows }: { columns: string[]; rows: string[][] }): string[] {
  const all = [columns, ...rows].map((row) => row.map((cell) => cell.replace(/\s*\n\s*/g, ' ')));
  const widths = columns.map((_, index) => all.reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0));
  return all
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index]!))
        .join('  ')
        .trimEnd(),
    )
    .filter(Boolean);
}
