import type { Path } from '../../model/manifest/field-path.js';
import { locate, step } from '../../model/manifest/fields.js';
import { dig, type Json, same, type Value } from '../../model/manifest/json.js';

/** A key, an index, any item, or a test of the value that has been reached. */
type JqStep = string | number | null | ((value: Value) => boolean);

const TEXT = String.raw`"(?:[^"\\]|\\["\\])*"`;
const STEP = new RegExp(
  String.raw`\s*\|?\s*(?:\.([A-Za-z_]\w*|${TEXT})|\.?\[(\d+|${TEXT})?]|select\(\s*((?:\.\w+)+)\s*([=!])=\s*(${TEXT}|[1-9]\d*|true|false)\s*\))\??\s*`,
  'gy',
);

/**
 * Whether a jq path expression covers the field. It reads keys, indexes, `[]` and `select(.key == value)`, and any
 * other expression covers nothing. Real jq would let an Application run an endless program in the bot.
 */
export function jqPathCovers(expression: string, path: Path, roots: readonly Value[]): boolean {
  const steps = parseJqPath(expression);
  return !!steps && roots.some((root) => follows(steps, locate(root, path), root));
}

function parseJqPath(expression: string): JqStep[] | undefined {
  const matches = [...expression.matchAll(STEP)];
  if (matches.length === 0 || matches.map(([text]) => text).join('') !== expression) return undefined;
  const literal = (text: string): Json => JSON.parse(text.replace(/[\t\n]/g, ' ')) as Json;
  return matches.map(([, key, item, tested, operator, wanted]): JqStep => {
    if (key) return key.startsWith('"') ? (literal(key) as string) : key;
    if (!tested) return item ? (item.startsWith('"') ? (literal(item) as string) : Number(item)) : null;
    return (value) => same(dig(value, ...tested.split('.').slice(1)), literal(wanted!)) === (operator === '=');
  });
}

function follows([first, ...rest]: JqStep[], path: Path, value: Value): boolean {
  if (first === undefined) return true;
  if (typeof first === 'function') return first(value) && follows(rest, path, value);
  const [segment, ...inner] = path;
  return segment !== undefined && (first ?? segment) === segment && follows(rest, inner, step(value, segment));
}
