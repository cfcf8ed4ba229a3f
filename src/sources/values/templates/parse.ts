import type { Json } from '../../../model/manifest/json.js';
import { type Budget, TemplateError } from './budget.js';
import { splitActions, type Token } from './tokens.js';

/** `.` is a variable here, as `$` is. */
export type Term = { fields: string[] } & (
  | { kind: 'literal'; value: Json }
  | { kind: 'variable' | 'function'; name: string }
  | { kind: 'group'; pipeline: Pipeline }
);

export interface Pipeline {
  variables: string[];
  /** With `=`, the variables exist already. */
  isAssignment: boolean;
  commands: Term[][];
}

export type TemplateNode =
  | { kind: 'text'; text: string }
  | { kind: 'action'; pipeline: Pipeline }
  | { kind: 'if' | 'with' | 'range'; pipeline: Pipeline; body: TemplateNode[]; otherwise: TemplateNode[] }
  | { kind: 'break' | 'continue' };

export interface ParsedTemplate {
  body: TemplateNode[];
  defines: Map<string, TemplateNode[]>;
}

const DEEPEST = 100;
const KEYWORDS = new Map<string, Json>([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Reads Go's text/template. `template NAME` becomes a call of `include`, which gives the same text. */
export function parseGoTemplate(source: string, budget: Budget): ParsedTemplate {
  const pieces = splitActions(source, budget);
  const defines = new Map<string, TemplateNode[]>();
  let next = 0;

  /** Up to the `else` or `end` that closes the list, which is left as the last piece read. */
  function readList(depth: number): TemplateNode[] {
    if (depth > DEEPEST) throw new TemplateError('nested too deeply');
    const nodes: TemplateNode[] = [];
    for (let piece; (piece = pieces[next++]) !== undefined;) {
      if (typeof piece === 'string') nodes.push({ kind: 'text', text: piece });
      else if (piece[0]!.text === 'end' || piece[0]!.text === 'else') return nodes;
      else nodes.push(...readAction(piece, depth));
    }
    if (depth > 0) throw new TemplateError('an end is missing');
    return nodes;
  }

  function readAction(tokens: Token[], depth: number): TemplateNode[] {
    const [kind, rest] = [tokens[0]!.text, tokens.slice(1)];
    switch (kind) {
      case 'if':
      case 'with':
      case 'range': {
        const body = readList(depth + 1);
        const [closer, ...chained] = pieces[next - 1] as Token[];
        const readElse = (): TemplateNode[] =>
          chained.length > 0 ? readAction(chained, depth + 1) : readList(depth + 1);
        return [{ kind, pipeline: parsePipeline(rest), body, otherwise: closer!.text === 'else' ? readElse() : [] }];
      }
      case 'define':
      case 'block':
        defines.set(unquote(rest[0]?.text ?? ''), readList(depth + 1));
        return kind === 'block' ? [callOf(rest)] : [];
      case 'template':
        return [callOf(rest)];
      case 'break':
      case 'continue':
        return [{ kind }];
      default:
        return [{ kind: 'action', pipeline: parsePipeline(tokens) }];
    }
  }

  const body = readList(0);
  if (next <= pieces.length) throw new TemplateError('an end has no beginning');
  return { body, defines };
}

function callOf([name, ...argument]: Token[]): TemplateNode {
  const command: Term[] = [
    { kind: 'function', name: 'include', fields: [] },
    termOf(name?.text ?? ''),
    argument.length > 0 ? { kind: 'group', pipeline: parsePipeline(argument), fields: [] } : termOf('nil'),
  ];
  return { kind: 'action', pipeline: { variables: [], isAssignment: false, commands: [command] } };
}

function parsePipeline(tokens: readonly Token[]): Pipeline {
  let next = 0;

  function readPipeline(depth: number): Pipeline {
    if (depth > DEEPEST) throw new TemplateError('nested too deeply');
    const head = tokens.slice(next, next + (tokens[next + 1]?.text === ',' ? 4 : 2)).map(({ text }) => text);
    const variables = /^:?=$/.test(head.at(-1) ?? '') ? head.filter((text) => text.startsWith('$')) : [];
    next += variables.length * 2;
    const commands: Term[][] = [[]];
    for (let token; (token = tokens[next++]) && token.text !== ')';) {
      const command = commands.at(-1)!;
      if (token.text === '|') commands.push([]);
      else if (token.text === '(') command.push({ kind: 'group', pipeline: readPipeline(depth + 1), fields: [] });
      else if (token.isAttached && /^\.\w/.test(token.text) && command.length > 0)
        command.at(-1)!.fields.push(token.text.slice(1));
      else command.push(termOf(token.text));
    }
    // Go allows a pipeline to end in a bar.
    const filled = commands.filter((command) => command.length > 0);
    if (filled.length === 0) throw new TemplateError('a command is missing');
    return { variables, isAssignment: head.at(-1) === '=', commands: filled };
  }

  return readPipeline(0);
}

function termOf(text: string): Term {
  if (text.startsWith('.')) return { kind: 'variable', name: '.', fields: text === '.' ? [] : [text.slice(1)] };
  if (text.startsWith('$')) return { kind: 'variable', name: text, fields: [] };
  if (/^["`']/.test(text)) return { kind: 'literal', value: unquote(text), fields: [] };
  if (/^[-+\d]/.test(text)) return { kind: 'literal', value: Number(text.replace(/^0(?=\d)/, '0o')), fields: [] };
  const value = KEYWORDS.get(text);
  return value === undefined ? { kind: 'function', name: text, fields: [] } : { kind: 'literal', value, fields: [] };
}

function unquote(text: string): string {
  const inner = text.slice(1, -1);
  if (text.startsWith('`')) return inner;
  const escapes: Record<string, string> = { n: '\n', t: '\t', r: '\r' };
  return inner.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|.)/gi, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (escapes[code] ?? code),
  );
}
