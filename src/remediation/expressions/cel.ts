import { type ASTNode, Environment, EvaluationError, Optional } from '@marcbachmann/cel-js';
import { Script } from 'node:vm';
import { unique } from '../../base/collections.js';
import { KedgeError, messageOf, suggest } from '../../base/errors.js';
import { asSentence, truncate } from '../../base/words.js';
import type { Value } from '../../model/manifest/json.js';
import { limitMemory } from './cel-memory.js';
import { fromCel } from './cel-values.js';

/** What an expression may name, each with its CEL type, or for a record, its fields' types. */
export type Declarations = Record<string, string | Record<string, string>>;

const MOST_NODES = 250;
const MOST_LOOPS = 6;
const DEADLINE_MS = 1000;
const LOOPS = ['all', 'exists', 'exists_one', 'filter', 'map', 'bind'];

const FINDING_FIELDS = {
  code: 'string',
  severity: 'string',
  subject: 'string',
  summary: 'string',
  outage: 'bool',
};

const options = {
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
  limits: { maxAstNodes: MOST_NODES, maxDepth: 40 },
};
/** Types are checked when a runbook is read. */
const untyped = new Environment({ ...options, unlistedVariablesAreDyn: true });
/** Only a script can be interrupted, also within a regular expression. */
const interruptible = new Script('work()');

export function isCel(source: string): boolean {
  try {
    return !!untyped.parse(source);
  } catch {
    return false;
  }
}

/** The type of its value, or what is wrong with it. */
export function checkExpression(source: string, declarations: Declarations): { type: string } | { problem: string } {
  const typed = new Environment(options).registerType('Finding', { fields: FINDING_FIELDS });
  for (const [name, type] of Object.entries(declarations))
    typed.registerVariable(typeof type === 'string' ? { name, type } : { name, schema: type });
  const { type, error } = typed.check(source);
  const nodes = isCel(source) ? nodesOf(untyped.parse(source).ast) : [];
  // `has` takes any key, so a misspelt one would only ever be false.
  for (const [variable, key] of nodes.map(selectionOf).filter((each) => each !== undefined)) {
    const fields = declarations[variable];
    if (typeof fields !== 'object' || Object.hasOwn(fields, key)) continue;
    const what = variable === 'inputs' ? `there is no input ${key}` : `${variable} has no ${key}`;
    return { problem: `${what}. ${suggest(key, Object.keys(fields)) ?? ''}`.trim() };
  }
  if (error?.code === 'unknown_variable') {
    const name = String(error.node?.args);
    return { problem: `there is no ${name} to read. ${suggest(name, Object.keys(declarations))}` };
  }
  if (error) return { problem: `"${truncate(source, 80)}" is not valid CEL: ${error.summary}` };
  if (nodes.filter((node) => node.op === 'rcall' && LOOPS.includes(node.args[0])).length > MOST_LOOPS)
    return { problem: `it has more than ${MOST_LOOPS} loops, such as map, filter or exists` };
  return { type: type! };
}

/** The variables that it names, and the inputs. Undefined `inputs` means that it takes them as a whole. */
export function namesIn(source: string): { variables: string[]; inputs: string[] | undefined } {
  const nodes = nodesOf(untyped.parse(source).ast);
  const variables = nodes.flatMap((node) => (node.op === 'id' ? node.args : []));
  const inputs = nodes.map(selectionOf).flatMap((each) => (each?.[0] === 'inputs' ? each[1] : []));
  const isEach = inputs.length === variables.filter((name) => name === 'inputs').length;
  return { variables: unique(variables), inputs: isEach ? inputs : undefined };
}

/** `variables` are CEL values. Undefined is an optional without a value. */
export function evaluateCel(source: string, variables: Record<string, unknown>): Value {
  const work = (): Value => fromCel(evaluate(source, variables));
  try {
    return interruptible.runInNewContext({ work }, { timeout: DEADLINE_MS }) as Value;
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    const reason = error instanceof EvaluationError ? error.summary : messageOf(error);
    throw new KedgeError(
      'refused',
      `The runbook's expression ${truncate(source, 200)} failed: ${isLate ? `It took more than ${DEADLINE_MS / 1000} s.` : asSentence(truncate(reason, 200))}`,
      {
        hint:
          error instanceof EvaluationError && error.code === 'no_such_key'
            ? 'Where a key may be missing, write a.?key.orValue(0).'
            : 'Correct the runbook.',
      },
    );
  }
}

function evaluate(source: string, variables: Record<string, unknown>): unknown {
  const parsed = untyped.parse(source);
  limitMemory(nodesOf(parsed.ast));
  const value: unknown = parsed(variables);
  return value instanceof Optional ? value.orValue(undefined) : value;
}

function nodesOf(part: unknown): ASTNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesOf);
  const node = part as ASTNode | null;
  return typeof node === 'object' && node?.op ? [node, ...(node.op === 'value' ? [] : nodesOf(node.args))] : [];
}

/** The variable and the key of `a.b` or `a["b"]`. */
function selectionOf(node: ASTNode): [string, string] | undefined {
  if (node.op !== '.' && node.op !== '.?' && node.op !== '[]' && node.op !== '[?]') return undefined;
  const [owner, selector] = node.args;
  const key = typeof selector === 'string' ? selector : selector.op === 'value' && selector.args;
  return owner.op === 'id' && typeof key === 'string' ? [owner.args, key] : undefined;
}
