import { styleText } from 'node:util';
import { commandLine } from '../../base/words.js';
import { type Block, plainText, spansOf, type SuggestedCommand, tableLines, type Text, type Tone } from './view.js';

type Style = Parameters<typeof styleText>[0];

export interface TerminalOptions {
  color?: boolean;
  /** The words that start an offered command. */
  program?: string[];
  /** Flags that an offered command needs to reach the same cluster. */
  carried?: string[];
}

const TONES: Record<Tone, Style> = {
  good: ['bold', 'green'],
  info: ['bold', 'cyan'],
  warning: ['bold', 'yellow'],
  critical: ['bold', 'red'],
};
const DIFF_LINES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** Shows control and direction characters, so that text from a cluster cannot steer the terminal or hide a line. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function renderTerminal(view: readonly Block[], options: TerminalOptions = {}): string {
  const { color = false, program = ['kedge'], carried = [] } = options;
  const paint = (style: Style | undefined, text: string): string =>
    color && style ? styleText(style, printable(text), { validateStream: false }) : printable(text);
  const inline = (text: Text): string =>
    spansOf(text)
      .map((span) => paint(typeof span === 'object' && 'strong' in span ? 'bold' : undefined, plainText(span)))
      .join('');
  const offered = ({ label, command, asks = [], choose }: SuggestedCommand): string => {
    const asked = asks.flatMap(({ flag, type }) => [`--${flag}`, type.toUpperCase()]);
    if (choose) asked.push(`${choose.input}=${choose.among[0]}`);
    return `${printable(label)}${choose ? ` (give ${choose.input}= once for each)` : ''}:\n  ${paint('cyan', commandLine([...program, ...command, ...asked, ...carried]))}`;
  };
  const lines = (block: Block, index: number): string[] => {
    switch (block.kind) {
      case 'heading':
        return [...(index > 0 ? [''] : []), paint(block.tone ? TONES[block.tone] : 'bold', plainText(block.text))];
      case 'text':
        return [inline(block.text)];
      case 'note':
        return [paint('dim', plainText(block.text))];
      case 'list':
        return block.items.map(
          (item, at) => `  ${block.numbered ? `${at + 1}.` : '-'} ${inline(item).replaceAll('\n', '\n    ')}`,
        );
      case 'code':
        return block.text
          .split('\n')
          .map((line) => `  ${paint(block.diff ? DIFF_LINES[line.charAt(0)] : undefined, line)}`);
      case 'table':
        return tableLines(block).map((line) => printable(line));
      case 'offers':
        return block.offers.map(offered);
      case 'row':
        return [printable(block.text), offered(block.offer)];
      case 'buttons':
        return [];
    }
  };
  return view
    .flatMap(lines)
    .map((line) => `${line}\n`)
    .join('');
}
