import { truncate } from '../../base/words.js';
import type { Value } from './json.js';

/** A value on one line. Mask it first. */
export function formatValue(value: Value, length: number = 160): string {
  if (value === undefined) return 'absent';
  // Text that could pass for a number, a keyword or several words keeps its quotes.
  const bare =
    typeof value === 'string' &&
    /^\((masked|hidden)[^)]*\)$|^(?!(true|false|null|absent|[-+\d.e]+)$)[\w./:@%=+-]+$|^\d+(\.\d+){2,}$/.test(value);
  return truncate(bare ? value : JSON.stringify(value), length);
}
