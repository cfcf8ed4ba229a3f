import { child, isObject, type Value } from '../../../model/manifest/json.js';
import { type Budget, TemplateError } from './budget.js';
import { dataFunctions, shallowFunctions } from './data-functions.js';
import { asList, asText, isTruthy, printed, sortedKeys, type TemplateFunction, UNKNOWN } from './go-values.js';
import { parseGoTemplate, type Pipeline, type TemplateNode, type Term } from './parse.js';
import type { ReadLog } from './reads.js';
import { textFunctions } from './text-functions.js';

/** A named template. A stand-in is Kedge's own version of one that the record does not hold. */
export interface Definition {
  body: readonly TemplateNode[];
  isStandIn: boolean;
}

/** The variables in reach, innermost last. */
type Scope = { name: string; value: Value }[];
type Jump = 'break' | 'continue' | undefined;

/** What Go prints for nothing. Helm removes it from a whole file and after `tpl`, but not after `include`. */
const NO_VALUE = '<no value>';
const DEEPEST_CALL = 60;
const DEEPEST_DATA = 200;
/** Their result still shows the known parts beside an unknown argument. */
const KEEPS_UNKNOWN = new Set('print printf cat quote squote indent nindent append prepend'.split(' '));

const functionTables = new WeakMap<Budget, Map<string, TemplateFunction>>();

/** One run of a template. A function that Kedge does not have, such as `randAlphaNum` or `now`, gives UNKNOWN. */
export class TemplateRun {
  /** It used a stand-in, or took a branch on something unknown. */
  hasGuessed = false;
  hasLookedUp = false;
  private output = '';
  private depth = 0;
  private readonly functions: Map<string, TemplateFunction>;

  constructor(
    private readonly definitionOf: (name: string) => Definition | undefined,
    private readonly budget: Budget,
    private readonly log?: ReadLog,
  ) {
    this.functions =
      functionTables.get(budget) ?? new Map(Object.entries({ ...textFunctions(budget), ...dataFunctions(budget) }));
    functionTables.set(budget, this.functions);
  }

  render(file: string, context: Value): string {
    return this.include(file, context).replaceAll(NO_VALUE, '');
  }

  private include(name: string, dot: Value): string {
    const definition = this.definitionOf(name);
    this.hasGuessed ||= definition?.isStandIn ?? false;
    return definition ? this.capture(definition.body, dot) : UNKNOWN;
  }

  private capture(body: readonly TemplateNode[], dot: Value): string {
    if (++this.depth > DEEPEST_CALL) throw new TemplateError('too many nested calls');
    const outer = this.output;
    this.output = '';
    this.run(body, [
      { name: '$', value: dot },
      { name: '.', value: dot },
    ]);
    const text = this.output;
    this.output = outer;
    this.depth--;
    this.budget.spendOnText(text.length);
    return text;
  }

  private run(nodes: readonly TemplateNode[], scope: Scope): Jump {
    for (const node of nodes) {
      this.budget.spend();
      switch (node.kind) {
        case 'text':
          this.output += node.text;
          break;
        case 'action': {
          const value = this.declare(node.pipeline, scope);
          if (node.pipeline.variables.length === 0) this.output += printed(this.inspect(value) ?? NO_VALUE);
          break;
        }
        case 'break':
        case 'continue':
          return node.kind;
        default: {
          const size = scope.length;
          const jump = node.kind === 'range' ? this.range(node, scope) : this.branch(node, scope);
          scope.length = size;
          if (jump) return jump;
        }
      }
    }
    return undefined;
  }

  private branch({ kind, pipeline, body, otherwise }: Extract<TemplateNode, { body: unknown }>, scope: Scope): Jump {
    const value = this.declare(pipeline, scope);
    if (!this.test(value)) return this.run(otherwise, scope);
    if (kind === 'with') scope.push({ name: '.', value });
    return this.run(body, scope);
  }

  private range({ pipeline, body, otherwise }: Extract<TemplateNode, { body: unknown }>, scope: Scope): Jump {
    const source = this.evaluate(pipeline, scope);
    this.log?.noteWhole(source);
    if (!this.test(source) || source === UNKNOWN) return this.run(otherwise, scope);
    const keys = isObject(source) ? sortedKeys(source) : asList(source).keys();
    const size = scope.length;
    for (const key of keys) {
      this.budget.spend();
      const value = this.select(source, key);
      const bound = pipeline.variables.length > 1 ? [key, value] : [value];
      scope.length = size;
      scope.push({ name: '.', value }, ...pipeline.variables.map((name, at) => ({ name, value: bound[at] })));
      if (this.run(body, scope) === 'break') break;
    }
    return undefined;
  }

  private test(value: Value): boolean {
    this.hasGuessed ||= value === UNKNOWN;
    return isTruthy(value);
  }

  private declare(pipeline: Pipeline, scope: Scope): Value {
    const value = this.evaluate(pipeline, scope);
    const [name] = pipeline.variables;
    if (name && pipeline.isAssignment) this.variable(scope, name).value = value;
    else if (name) scope.push({ name, value });
    return value;
  }

  private variable(scope: Scope, name: string): Scope[number] {
    this.budget.spend(scope.length / 100);
    const found = scope.findLast((variable) => variable.name === name);
    if (!found) throw new TemplateError('an undefined variable');
    return found;
  }

  private evaluate({ commands }: Pipeline, scope: Scope): Value {
    let piped: Value[] = [];
    for (const command of commands) piped = [this.command(command, piped, scope)];
    return piped[0];
  }

  private command([head, ...terms]: readonly Term[], piped: Value[], scope: Scope): Value {
    this.budget.spend(1 + terms.length);
    const name = head!.kind === 'function' ? head!.name : undefined;
    if (name === 'and' || name === 'or') {
      let value: Value;
      for (const term of terms) if (this.test((value = this.term(term, scope))) === (name === 'or')) return value;
      return piped.length > 0 ? piped[0] : value;
    }
    return this.term(head!, scope, [...terms.map((term) => this.term(term, scope)), ...piped]);
  }

  private term(term: Term, scope: Scope, args: Value[] = []): Value {
    let value: Value | TemplateFunction;
    if (term.kind === 'literal') value = term.value;
    else if (term.kind === 'group') value = this.declare(term.pipeline, scope);
    else value = term.kind === 'variable' ? this.variable(scope, term.name).value : this.call(term.name, args);
    value = this.follow(value, term.fields) as Value | TemplateFunction;
    // A method, such as .Files.Get.
    return typeof value === 'function' ? value(...args) : value;
  }

  /** As in Go, a chain may start at nothing, but not pass through it. */
  private follow(start: Value, keys: readonly Value[], mayBreakOff: boolean = (start ?? null) === null): Value {
    let value = start;
    for (let at = 0; at < keys.length && value !== UNKNOWN; at++) {
      if (!((value ?? null) === null ? mayBreakOff : typeof value === 'object'))
        throw new TemplateError('no such field');
      value = this.select(value, keys[at] as string | number, this.log && keys.slice(at + 1).map(String));
    }
    return value;
  }

  private select(container: Value, key: string | number, further?: readonly string[]): Value {
    const value = Array.isArray(container) && typeof key === 'number' ? container[key] : child(container, String(key));
    this.log?.noteKey(container, key, value, further);
    return value;
  }

  private call(name: string, args: Value[]): Value {
    const [first, second] = args;
    switch (name) {
      case 'include':
        return this.include(asText(first), second);
      case 'tpl':
        this.budget.spendOnText(asText(first).length);
        return asText(first).includes('{{')
          ? this.capture(parseGoTemplate(asText(first), this.budget).body, second).replaceAll(NO_VALUE, '')
          : first;
      case 'index':
        return this.follow(first, args.slice(1));
      case 'get':
        return this.follow(first, [second]) ?? '';
      case 'hasKey':
        return first === UNKNOWN ? UNKNOWN : this.follow(first, [second]) !== undefined;
      case 'dig':
        return this.follow(args.at(-1), args.slice(0, -2), true) ?? args.at(-2);
      case 'lookup':
        this.hasLookedUp = true;
        return UNKNOWN;
    }
    const plain = name.replace(/^must(.)/, (_, letter: string) => letter.toLowerCase());
    if (Object.hasOwn(shallowFunctions, plain)) return shallowFunctions[plain]!(...args);
    const run = this.functions.get(plain);
    for (const arg of args) this.inspect(arg);
    return run && (KEEPS_UNKNOWN.has(plain) || !args.includes(UNKNOWN)) ? this.inspect(run(...args)) : UNKNOWN;
  }

  /** Pays for all of a value before anything walks it: a template can make one that is vast, or holds itself. */
  private inspect(value: Value, depth: number = 0): Value {
    if (typeof value === 'string') this.budget.spendOnText(value.length);
    if (typeof value !== 'object' || value === null) return value;
    if (depth > DEEPEST_DATA) throw new TemplateError('data nested too deeply');
    this.log?.noteWhole(value);
    for (const [key, item] of Object.entries(value)) {
      this.budget.spend(0.5 + key.length / 100);
      this.inspect(item, depth + 1);
    }
    return value;
  }
}
