import * as yaml from 'js-yaml';
import { KedgeError } from '../../base/errors.js';
import { formatBytes, limits } from '../../base/limits.js';
import type { Json } from './json.js';
import { readSimpleYaml } from './simple-yaml.js';
import { COLLECTION_AS_KEY, dumpSchema, goSchema } from './yaml-schema.js';

/** Deeper than any block that a continued line could belong to. */
const AMPLE_INDENT = ' '.repeat(256);
/** Each respacing parses the text again. */
const MOST_CHARACTERS_REPARSED = 20_000_000;

/** Where some YAML came from, for error messages. */
export interface YamlSource {
  name: string;
  firstLine?: () => number;
}

/** Reads YAML as Helm does. Errors give the line but never quote it: it may hold a secret. */
export function parseYaml(text: string, origin: YamlSource): Json[] {
  const simple = readSimpleYaml(text);
  return simple ? [simple] : parseAnyYaml(text, origin);
}

/** As `parseYaml`, by the full parser alone. */
export function parseAnyYaml(text: string, origin: YamlSource): Json[] {
  let documents: Json[];
  try {
    documents = load(text);
  } catch (error) {
    throw error instanceof yaml.YAMLException ? explainFailure(error, text, origin) : error;
  }
  if (text.includes('*') && text.includes('&')) assertBoundedExpansion(documents, origin.name);
  return documents;
}

function load(text: string): Json[] {
  const options = { schema: goSchema, json: true, maxDepth: limits.yamlDepth, maxAliases: limits.yamlAliases };
  let first: unknown;
  for (let reparsed = 0; reparsed < MOST_CHARACTERS_REPARSED; reparsed += text.length) {
    try {
      return yaml.loadAll(text, options) as Json[];
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      first ??= error;
      const respaced = respace(text, error);
      // The first complaint is nearer to a quote or bracket that is never closed.
      if (respaced === undefined) throw error.reason.startsWith('unexpected end') ? first : error;
      text = respaced;
    }
  }
  throw first;
}

/**
 * Go lets quoted text and brackets continue at any indentation, and a comment follow them without a
 * space, and real charts rely on both. The space that the standard wants there changes no value.
 */
function respace(text: string, { reason, mark }: yaml.YAMLException): string | undefined {
  const [head, tail] = [text.slice(0, mark?.position), text.slice(mark?.position)];
  if (tail.startsWith('#') && /["'\]}]/.test(head.slice(-1))) return `${head} ${tail}`;
  const lineStart = head.lastIndexOf('\n') + 1;
  const indent = head.slice(lineStart);
  if (reason !== 'deficient indentation' || indent.trim() !== '' || indent === AMPLE_INDENT) return undefined;
  return head.slice(0, lineStart) + AMPLE_INDENT + tail;
}

function explainFailure({ reason, mark }: yaml.YAMLException, text: string, origin: YamlSource): KedgeError {
  const lines = text.split('\n');
  // For a bad key the parser marks the start of the document.
  const template = reason === COLLECTION_AS_KEY ? lines.findIndex((line) => /\{\{/.test(line)) : -1;
  const index = template >= 0 ? template : (mark?.line ?? 0);
  const problem = `line ${index + (origin.firstLine?.() ?? 1)}: invalid YAML: ${reason.replace(/ ["!].*/s, '')}`;
  const isTemplate = lines[index]?.includes('{{');
  const hint = isTemplate ? 'It looks like an unrendered template: run helm template.' : describePasting(text, origin);
  const code = /maxDepth|maxAliases/.test(reason) ? 'limit' : 'invalid-file';
  return new KedgeError(code, `${origin.name}, ${problem}.`, { hint });
}

/** What a copy from a chat or a web page left in some invalid YAML, where the parser's words would not say. */
export function describePasting(text: string, origin?: YamlSource): string | undefined {
  const found = /^```|^ *(?:-|[\w./-]+:)?\xa0/m.exec(text);
  if (!found) return undefined;
  const line = text.slice(0, found.index).split('\n').length - 1 + (origin?.firstLine?.() ?? 1);
  return `Line ${line} has ${found[0] === '```' ? 'a Markdown fence: remove it' : 'a no-break space: type a plain one'}.`;
}

function assertBoundedExpansion(documents: Json, name: string): void {
  let values: number = limits.yamlExpandedValues;
  let characters: number = limits.manifestFileBytes;
  const visit = (key: string, value: Json | undefined, depth: number): void => {
    characters -= key.length + (typeof value === 'string' ? value.length : 0);
    if (--values < 0 || characters < 0 || depth > limits.yamlDepth) {
      const bounds = `${limits.yamlExpandedValues} values, ${formatBytes(limits.manifestFileBytes)} or ${limits.yamlDepth} levels`;
      throw new KedgeError('limit', `${name}: its YAML aliases expand past the limit of ${bounds}.`);
    }
    if (typeof value === 'object' && value !== null)
      for (const [inner, item] of Object.entries(value)) visit(inner, item, depth + 1);
  };
  visit('', documents, 0);
}

export function toYaml(value: Json, { flow }: { flow?: boolean } = {}): string {
  const style = { lineWidth: -1, noRefs: true, quoteStyle: 'double', flowLevel: flow ? 0 : -1 } as const;
  return yaml.dump(value, { schema: dumpSchema, ...style });
}
