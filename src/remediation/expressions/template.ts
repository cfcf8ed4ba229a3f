import type { Value } from '../../model/manifest/json.js';
import { isCel } from './cel.js';

/** A text of a runbook: what stands in it as written, and the expressions between. */
export type Template = (string | { source: string })[];

const [OPEN, CLOSE] = ['${{', '}}'];
/** An input's name may hold a dash, which CEL would read as a minus. */
const INPUT = /^inputs\.([A-Za-z][\w-]*)$/;

/** An expression ends at the first `}}` that completes it, since it may hold that pair itself. */
export function parseTemplate(text: string): Template {
  const start = text.indexOf(OPEN);
  if (start < 0) return text === '' ? [] : [text];
  const body = text.slice(start + OPEN.length);
  const ends = [...body.matchAll(/(?=\}\})/g)].slice(0, 20).map(({ index }) => index);
  const end = ends.find((at) => isCel(sourceOf(body.slice(0, at)))) ?? ends[0];
  // One that is never closed is kept whole, and fails as CEL.
  const expression = { source: end === undefined ? OPEN + body : sourceOf(body.slice(0, end)) };
  const rest = end === undefined ? [] : parseTemplate(body.slice(end + CLOSE.length));
  return [...parseTemplate(text.slice(0, start)), expression, ...rest];
}

function sourceOf(written: string): string {
  const input = INPUT.exec(written.trim())?.[1];
  return input?.includes('-') ? `inputs["${input}"]` : written.trim();
}

export function expressionsIn(text: string): string[] {
  return parseTemplate(text).flatMap((part) => (typeof part === 'string' ? [] : part.source));
}

/** For a text whose expressions have no values yet. */
export function withSampleValues(text: string): string {
  return parseTemplate(text)
    .map((part) => (typeof part === 'string' ? part : 'NAME'))
    .join('');
}

/** The expression, if the text is nothing else. */
export function wholeExpression(text: string): string | undefined {
  const [only, other] = parseTemplate(text.trim());
  return typeof only === 'object' && !other ? only.source : undefined;
}

/** The input that a value such as `${{ inputs.object }}` stands for. */
export function referencedInput(value: Value): string | undefined {
  const written = typeof value === 'string' ? /^\$\{\{(.*)\}\}$/s.exec(value.trim())?.[1] : undefined;
  return INPUT.exec(written?.trim() ?? '')?.[1];
}

/** A condition may be written with `${{ }}` or without. */
export function conditionIn(text: string): string {
  return wholeExpression(text) ?? text.trim();
}
