import { attemptSync } from '../../base/errors.js';
import { isObject, type JsonObject } from './json.js';
import { parseYaml } from './yaml.js';

/** In characters. */
export const LARGE_DOCUMENT = 8000;

/** The text of a body from its `spec:` or `data:` on, and what that gave. */
const specs = new WeakMap<JsonObject, { text: string; fields: JsonObject }>();

/**
 * A new chart version changes the labels of a large CRD or dashboard, and seldom the rest. So the two are parsed
 * apart, and the rest is taken from a `known` body that has the same. Undefined when the document must be parsed whole.
 */
export function parseSharingSpec(document: string, known: readonly JsonObject[]): JsonObject | undefined {
  const start = document.length < LARGE_DOCUMENT ? undefined : /\n(?=(?:spec|data):\n)/.exec(document)?.index;
  if (start === undefined) return undefined;
  const [head, text] = [document.slice(0, start + 1), document.slice(start + 1)];
  // These can reach from one half into the other: a head that is no block at the margin, a merge key, a document's end.
  if (!/^(?:(?:#.*)?\n)*\w/.test(head) || document.includes('\n<<') || head.includes('\n...')) return undefined;
  const twin = known.map((body) => specs.get(body)).find((spec) => spec?.text === text);
  const [first, fields] = [parseMap(head), twin?.fields ?? parseMap(text)];
  if (!first || !fields) return undefined;
  const body = { ...first, ...fields };
  specs.set(body, { text, fields });
  return body;
}

/** A half that needs the other, for an anchor or to close a quote, fails by itself. */
function parseMap(text: string): JsonObject | undefined {
  return attemptSync(() => {
    const [map, ...others] = parseYaml(text, { name: '' });
    return isObject(map) && others.length === 0 ? map : undefined;
  });
}
