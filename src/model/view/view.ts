/** What a command shows, before a renderer makes it terminal text or Block Kit. A string is never markup. */
export type Block =
  | { kind: 'heading'; text: Text; tone?: Tone }
  | { kind: 'text'; text: Text }
  | { kind: 'note'; text: Text }
  | { kind: 'list'; items: Text[]; numbered?: boolean }
  | { kind: 'code'; text: string; diff?: boolean }
  | Table
  // Reports that wait to be posted store their blocks, so these keys keep their spelling.
  | { kind: 'offers'; offers: SuggestedCommand[] }
  | { kind: 'row'; text: string; tone?: Tone; offer: SuggestedCommand }
  | { kind: 'buttons'; buttons: Button[] };

export interface Table {
  kind: 'table';
  columns: string[];
  rows: string[][];
  /** How many of the first columns make up a row's name. Default: one. */
  keyColumns?: number;
}

/** What only Slack can do, such as approving or opening a form. A terminal shows nothing for it. */
export interface Button {
  label: string;
  /** Its entry in the registry of `app/slack`. */
  action: string;
  id: string;
  style?: 'primary' | 'danger';
}

export type Tone = 'good' | 'info' | 'warning' | 'critical';
export type Span =
  | string
  | { code: string }
  | { strong: string }
  | { user: string; name: string }
  | { channel: string }
  /** Only to an address that Slack gave for a message, or a forge for a pull request. */
  | { link: string; text: string };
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
  /** For the form that asks: what it is about. */
  about?: string;
}

/** The person first picks one or more of `among`. Each adds `input=value` to the command. */
export type Choice = { input: string; among: string[] };

export const heading = (text: Text, tone?: Tone): Block => ({ kind: 'heading', text, tone });
export const paragraph = (...spans: Span[]): Block => ({ kind: 'text', text: spans });
export const labelled = (label: string, ...spans: Span[]): Block => paragraph({ strong: `${label}: ` }, ...spans);
export const note = (...spans: Span[]): Block => ({ kind: 'note', text: spans });
export const list = (items: Text[], numbered?: boolean): Block => ({ kind: 'list', items, numbered });
export const codeBlock = (text: string, diff?: boolean): Block => ({ kind: 'code', text, diff });
export const table = (columns: string[], rows: string[][], keyColumns?: number): Block => ({
  kind: 'table',
  columns,
  rows,
  keyColumns,
});
export const suggestions = (...items: SuggestedCommand[]): Block => ({ kind: 'offers', offers: items });
export const row = (text: string, offer: SuggestedCommand, tone?: Tone): Block => ({ kind: 'row', text, tone, offer });
export const buttons = (...items: Button[]): Block => ({ kind: 'buttons', buttons: items });

/** A user or a user group, by ID. */
export const mention = (id: string): Span => ({ user: id, name: id });

export function anyOf(spans: readonly Span[]): Span[] {
  return spans.flatMap((span, index) => (index > 0 ? [' or ', span] : [span]));
}

export function offersIn(view: readonly Block[]): SuggestedCommand[] {
  return view.flatMap((block) => (block.kind === 'offers' ? block.offers : block.kind === 'row' ? block.offer : []));
}

export function spansOf(text: Text): Span[] {
  return Array.isArray(text) ? text : [text];
}

export function plainText(text: Text): string {
  const plain = (span: Span): string => {
    if (typeof span === 'string') return span;
    if ('user' in span) return span.name;
    if ('code' in span) return span.code;
    if ('link' in span) return span.text;
    return 'strong' in span ? span.strong : `#${span.channel}`;
  };
  return spansOf(text).map(plain).join('');
}

/** Rows in aligned columns. */
export function tableLines({ columns, rows }: Table): string[] {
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
