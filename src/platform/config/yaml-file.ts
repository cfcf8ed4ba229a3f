import { type Document, isCollection, isMap, isNode, isScalar, LineCounter, parseAllDocuments, visit } from 'yaml';
import { z } from 'zod';
import { describeError, hasCode, KedgeError, messageOf, suggest } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { readTextFile } from '../../base/text-file.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { describePasting, parseYaml } from '../../model/manifest/yaml.js';

export interface FileProblem {
  file: string;
  line: number;
  key: string;
  message: string;
}

export class InvalidFile extends KedgeError {
  constructor(readonly problems: FileProblem[]) {
    super('invalid-file', problems.map(formatProblem).join('\n'));
  }
}

export function formatProblem({ file, line, key, message }: FileProblem): string {
  return `${file}:${line}: ${key ? `${key}: ` : ''}${message}`;
}

/** Text that people leave unquoted although it may look like a number, such as a version. */
export const writtenText = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);

/** A check that passes when `parse` does not throw. */
export function parsedBy(parse: (text: string) => unknown): z.core.CheckFn<string> {
  return ({ value, issues }) => {
    try {
      parse(value);
    } catch (error) {
      issues.push({ code: 'custom', input: value, message: describeError(error) });
    }
  };
}

/** Reads a file that people write by hand. Every complaint names file, line and key. */
export async function readYamlFile<T>(file: string, schema: z.ZodType<T>, maxBytes: number): Promise<T> {
  return parseYamlFile(file, await readTextFile(file, maxBytes), schema);
}

export function parseYamlFile<T>(file: string, text: string, schema: z.ZodType<T>): T {
  const lines = new LineCounter();
  const at = (offset: number, message: string, key: string = ''): FileProblem => ({
    file,
    line: lines.linePos(offset).line || 1,
    key,
    message,
  });
  assertWithinLimits(text, file);
  const all = parseAllDocuments(text, { lineCounter: lines, merge: true, prettyErrors: false });
  const [syntax] = all.flatMap(({ errors }) => errors);
  if (syntax) {
    throw new InvalidFile([
      at(syntax.pos[0], `invalid YAML: ${syntax.message}. ${describePasting(text) ?? ''}`.trim()),
    ]);
  }
  const [document, second] = all.filter(({ contents }) => !(isScalar(contents) && contents.value === null));
  if (!document) throw new InvalidFile([at(0, 'the file is empty')]);
  if (second) throw new InvalidFile([at(second.range[0], 'a second YAML document starts here; the file holds one')]);

  keepAsWritten(document);
  const validate = (): z.ZodSafeParseResult<T> => {
    let data: unknown;
    try {
      data = document.toJS({ maxAliasCount: limits.yamlAliases });
    } catch (error) {
      throw new InvalidFile([at(0, messageOf(error))]);
    }
    return schema.safeParse(data, { error: describeAbsence });
  };
  let result = validate();
  if (!result.success && readAsDue(document, result.error.issues)) result = validate();
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap((issue) => {
    const path = issue.path as (string | number)[];
    if (issue.code !== 'unrecognized_keys') return [at(offsetOf(document, path), issue.message, formatPath(path))];
    const known = keysAt(schema, path);
    return issue.keys.map((key) =>
      at(
        offsetOf(document, [...path, key]),
        `unknown key. ${suggest(key, known) ?? ''}`.trim(),
        formatPath([...path, key]),
      ),
    );
  });
  throw new InvalidFile(problems.sort((a, b) => a.line - b.line));
}

function assertWithinLimits(text: string, name: string): void {
  try {
    parseYaml(text, { name });
  } catch (error) {
    // The other parser words a syntax error better.
    if (!hasCode(error, 'invalid-file')) throw error;
  }
}

function describeAbsence({ code, input }: z.core.$ZodRawIssue): string | undefined {
  if (code !== 'invalid_type') return undefined;
  if (input === undefined) return 'is required';
  return input === null ? 'has no value: give one, or remove the key' : undefined;
}

/** Where text is due, an unquoted `2024` is text, and where a number is, a quoted `"2"` is one. Says whether there was any. */
function readAsDue(document: Document, issues: readonly z.core.$ZodIssue[]): boolean {
  let found = false;
  for (const issue of issues) {
    const node = document.getIn(issue.path, true);
    if (!isScalar(node) || node.value === null) continue;
    const due =
      issue.code === 'invalid_type' ? issue.expected : issue.code === 'invalid_value' && typeof issue.values[0];
    if (due === 'number' && /^(0|[1-9]\d*)$/.test(node.source ?? '')) node.value = Number(node.source);
    else if (due === 'string') node.value = node.source;
    else continue;
    found = true;
  }
  return found;
}

/**
 * `4.10` stays "4.10". A top-level section whose entries are all commented out counts as absent. A
 * deeper one does not: an absent `readers` or `field` means everyone and everything.
 */
function keepAsWritten(document: Document): void {
  visit(document, {
    Pair: (_key, { value }, ancestors) =>
      ancestors.at(-1) === document.contents && isScalar(value) && value.value === null && !value.source
        ? visit.REMOVE
        : undefined,
    Scalar(_key, node) {
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
}

function offsetOf(document: Document, path: readonly (string | number)[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const segment of path) {
    if (!isCollection(node)) break;
    const key = isMap(node) && node.items.find((pair) => String(pair.key) === String(segment))?.key;
    node = node.get(segment, true);
    const marker = key || node;
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

function keysAt(schema: z.ZodType, path: readonly (string | number)[]): string[] {
  type Part = z.core.JSONSchema.JSONSchema;
  let part: Part | undefined = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  for (const segment of path) {
    part = (part?.properties?.[segment] ?? part?.items ?? part?.additionalProperties) as Part | undefined;
  }
  return Object.keys(part?.properties ?? {});
}
