import { type Block, type Span, type Table, tableLines } from './view.js';

/** About what a phone shows of a code block before it wraps the lines. */
const PHONE_COLUMNS = 40;

/** A wrapped table cannot be read, so one that is too wide for a phone becomes a list with an item for each row. */
export function narrowTable(table: Table): Extract<Block, { kind: 'code' | 'list' }> {
  const { columns, rows, keyColumns = 1 } = table;
  const lines = tableLines(table);
  if (lines.every((line) => line.length <= PHONE_COLUMNS)) return { kind: 'code', text: lines.join('\n') };
  const items = rows.map((cells): Span[] => {
    // A bare number says nothing without its column.
    const named = cells.map((cell, index) =>
      (/^[\d.]+$/.test(cell) ? `${columns[index]?.toLowerCase()} ${cell}` : cell).trim(),
    );
    const name = keyColumns > 1 ? cells.slice(0, keyColumns).join('/') : named[0]!;
    const rest = named.slice(keyColumns).filter((cell) => cell !== '' && cell !== '-');
    return [{ strong: name }, rest.length > 0 ? `\n${rest.join(' · ')}` : ''];
  });
  return { kind: 'list', items };
}
