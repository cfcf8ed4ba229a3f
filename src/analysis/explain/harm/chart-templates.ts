import { remember } from '../../../base/collections.js';
import type { Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank, type JsonObject, listAt, textAt, type Value } from '../../../model/manifest/json.js';
import type { Revision } from '../../../sources/helm/revision.js';

/** The template code that rendered an object, with the helpers that it includes. */
export interface TemplateCode {
  text: string;
  /** False when part of it is in a subchart or library, of which a record stores no templates. */
  isComplete: boolean;
}

const PIPED_DEFAULT = /\.Values\.(?<key>[\w.]+)\s*\|\s*default\s+(?<literal>"[^"]*"|\d+)/g;
const CALLED_DEFAULT = /\bdefault\s+(?<literal>"[^"]*"|\d+)\s+\$?\.Values\.(?<key>[\w.]+)/g;

const stored = new WeakMap<JsonObject, Map<string, string>>();
const namedValues = new WeakMap<JsonObject, Set<string>>();

/** By file name, without comments. Decoding a chart is slow, so ask only about a release that shows a symptom. */
function templatesOf({ storedChart }: Revision): Map<string, string> {
  return remember(stored, storedChart, () => {
    const files = listAt(storedChart, 'templates');
    const decode = (data: string = ''): string => Buffer.from(data, 'base64').toString();
    return new Map(files.map((file) => [textAt(file, 'name') ?? '', withoutComments(decode(textAt(file, 'data')))]));
  });
}

function withoutComments(text: string): string {
  const [first = '', ...rest] = text.split(/\{\{-? *\/\*/);
  return first + rest.map((part) => part.slice(part.indexOf('*/') + 1)).join('');
}

/** `source` is what Helm's `# Source:` comment names. */
export function templateOf(revision: Revision, source: string): string | undefined {
  return templatesOf(revision).get(source.replace(/^[^/]*\//, ''));
}

export function valuesNamedIn(code: string): string[] {
  return Array.from(code.matchAll(/\.Values\.(\w+(?:\.\w+)*)/g), ([, key]) => key!);
}

export function codeOf(revision: Revision, source: string | undefined): TemplateCode {
  const templates = templatesOf(revision);
  // A post-renderer may strip the comment. Any template can then be the source.
  if (source === undefined) {
    const isComplete = templates.size > 0 && isBlank(revision.chartContent().dependencies);
    return { text: [...templates.values()].join('\n'), isComplete };
  }
  const own = templateOf(revision, source);
  if (own === undefined) return { text: '', isComplete: false };
  const helpers = new Map(templates);
  for (const text of templates.values())
    for (const block of text.split(/\{\{-?\s*define\s+"/).slice(1)) helpers.set(block.split('"', 1)[0]!, block);
  const parts = new Set<string | undefined>([own]);
  for (const part of parts)
    for (const [, name] of part?.matchAll(/\b(?:include|template)\s+"([^"]+)"/g) ?? []) parts.add(helpers.get(name!));
  return { text: [...parts].join('\n'), isComplete: !parts.has(undefined) };
}

/** What a value is when it is not supplied: the one in values.yaml, or else a literal `default` in a template. */
export function defaultOf(revision: Revision, path: Path): Value {
  const stated = getField(revision.chartContent().defaults, path);
  if (!isBlank(stated)) return stated;
  const literals = [...templatesOf(revision).values()].flatMap((code) =>
    [PIPED_DEFAULT, CALLED_DEFAULT].flatMap((pattern) => [...code.matchAll(pattern)].map(({ groups }) => groups!)),
  );
  return literals.find(({ key }) => key === path.join('.'))?.literal!.replaceAll('"', '') ?? stated;
}

/** How the chart's own templates name a value: by its full key, only through a map that holds it, or not at all. */
export function mentionOf(revision: Revision, path: Path): 'key' | 'map' | undefined {
  const named = remember(namedValues, revision.storedChart, () => {
    const templates = [...templatesOf(revision)].filter(([name]) => !name.endsWith('NOTES.txt'));
    return new Set(templates.flatMap(([, code]) => valuesNamedIn(code)));
  });
  const key = path.join('.');
  if ([...named].some((each) => each === key || each.startsWith(`${key}.`))) return 'key';
  return path.some((_, depth) => named.has(path.slice(0, depth).join('.'))) ? 'map' : undefined;
}
