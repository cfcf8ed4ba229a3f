import { z } from 'zod';
import { describeError, suggest } from '../../base/errors.js';
import { isBlank, isObject, type Json, type JsonObject, type Value } from '../../model/manifest/json.js';
import { MOST_STAGES } from '../../model/run/stages.js';
import { actions } from '../actions/index.js';
import { namedChecks } from '../checks/index.js';
import type { Parameterised } from '../engine/parameters.js';
import { checkExpression, type Declarations } from '../expressions/cel.js';
import type { KeptAsText } from '../expressions/evaluator.js';
import { fillText, kindOfParameter, type ParameterKind } from '../expressions/fill-text.js';
import {
  conditionIn,
  expressionsIn,
  parseTemplate,
  referencedInput,
  wholeExpression,
} from '../expressions/template.js';
import { inspections } from '../inspections/index.js';
import { readInput } from './inputs.js';
import { runbookShape, type RunbookFile, type RunbookStep } from './schema.js';
import { stagesOf } from './stages.js';
import { declarationsOf, sampleOfInput, sampleOfType, textKeptIn, type Sample } from './value-types.js';

type Key = (string | number)[];
type Complain = (key: Key, message: string) => void;

function linted(keptAsText: (runbook: RunbookFile) => KeptAsText): z.ZodType<RunbookFile> {
  return runbookShape.check(({ value: runbook, issues }) => {
    if (issues.length > 0) return;
    const complain: Complain = (path, message) => void issues.push({ code: 'custom', input: runbook, path, message });
    new Linter(runbook, complain, keptAsText(runbook)).lint();
  });
}

/** What loads. */
export const runbookSchema = linted(textKeptIn);
/** What `runbooks lint` accepts. */
export const strictRunbookSchema = linted(() => () => false);

class Linter {
  private readonly declarations: Declarations;

  constructor(
    private readonly runbook: RunbookFile,
    private readonly complain: Complain,
    private readonly isKeptAsText: KeptAsText,
  ) {
    this.declarations = declarationsOf(runbook);
  }

  lint(): void {
    const { runbook, complain } = this;
    for (const [name, definition] of Object.entries(runbook.inputs)) {
      try {
        if (definition.default !== undefined) readInput(definition, definition.default);
      } catch (error) {
        complain(['inputs', name, 'default'], describeError(error));
      }
    }
    runbook.preconditions.forEach((call, index) => this.check(call, ['preconditions', index]));
    runbook.steps.forEach((step, index) => this.step(step, ['steps', index]));
    runbook.checks.forEach((call, index) => this.check(call, ['checks', index]));
    if (runbook.checks.length > 0 && runbook.steps.every(({ action }) => !action))
      complain(['checks'], 'these are tested after the writes, and no step has an action. Use preconditions');
    if (stagesOf(runbook).length > MOST_STAGES) complain(['steps'], `has more than ${MOST_STAGES} stages`);
  }

  private step(step: RunbookStep, key: Key): void {
    const { action, inspect, manual, when, timeout } = step;
    const [kind, second] = (['action', 'inspect', 'manual'] as const).filter((each) => step[each] !== undefined);
    if (!kind) return this.complain([...key, 'action'], 'is required, or else inspect or manual');
    if (second) return this.complain([...key, second], `cannot be in one step with ${kind}. Make it a step of its own`);
    if (when !== undefined) this.condition(when, [...key, 'when']);
    if (manual === undefined) {
      if (timeout !== undefined) this.complain([...key, 'timeout'], 'is for a manual step. Put it under with');
      const registry: readonly Parameterised[] = action ? actions : inspections;
      return this.call(
        registry.find(({ name }) => name === (action ?? inspect))!,
        step.with,
        [...key, 'with'],
      );
    }
    this.sampleOfText(manual, 'text', [...key, 'manual']);
    if (!isBlank(step.with)) this.complain([...key, 'with'], 'a manual step takes no parameters');
  }

  private check(call: RunbookFile['checks'][number], key: Key): void {
    const named = namedChecks.find(({ name }) => name === call.check);
    if (named) return this.call(named, call.with, [...key, 'with']);
    this.condition(call.check, [...key, 'check']);
    if (!isBlank(call.with)) this.complain([...key, 'with'], 'an expression takes no parameters');
  }

  private condition(text: string, key: Key): void {
    if (text.includes('${{') && wholeExpression(text) === undefined)
      return this.complain(key, 'must be one expression. Put all of it within one ${{ }}');
    const type = this.typeOf(conditionIn(text), key);
    if (type && type !== 'bool' && type !== 'dyn') this.complain(key, `must be true or false, but has type ${type}`);
  }

  /** Tries the parameters with a sample in place of each expression, since only its type is known before a run. */
  private call(callee: Parameterised, written: JsonObject, key: Key): void {
    const computed = new Map<string, Sample>();
    const sample = (value: Value, path: Key): Value => {
      if (Array.isArray(value)) return value.map((item, index) => sample(item, [...path, index]) as Json);
      if (isObject(value))
        return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, sample(item, [...path, name])]));
      const found = typeof value === 'string' && this.sampleOf(value, kindOfParameter(path[0]), [...key, ...path]);
      if (found) computed.set(path.join('.'), found);
      return found ? found.value : value;
    };
    const issues = callee.parameters.safeParse(sample(written, [])).error?.issues ?? [];
    for (const issue of issues) {
      const path = issue.path as string[];
      const complain = (message: string, ...more: Key): void => this.complain([...key, ...path, ...more], message);
      const from = computed.get(path.join('.'));
      if (issue.code === 'unrecognized_keys') {
        const { properties = {} } = z.toJSONSchema(callee.parameters, { io: 'input', unrepresentable: 'any' });
        for (const name of issue.keys)
          complain(
            `${callee.name} has no such parameter. ${suggest(name, Object.keys(properties)) ?? ''}`.trim(),
            name,
          );
      } else if (!from) {
        complain(
          path.length === 1 && !Object.hasOwn(written, path[0]!) ? `is required by ${callee.name}` : issue.message,
        );
      } else if (issue.code === 'invalid_type' && from.describedAs)
        complain(`takes a ${issue.expected}, but ${from.describedAs}`);
    }
  }

  /** Undefined for a text that holds no expression. */
  private sampleOf(text: string, kind: ParameterKind, key: Key): Sample | undefined {
    const { inputs } = this.runbook;
    const input = referencedInput(text);
    if (input !== undefined && Object.hasOwn(inputs, input)) return sampleOfInput(input, inputs[input]!);
    if (/(?<!\$)\{\{\s*\.?inputs\./.test(text)) this.complain(key, 'write an input as ${{ inputs.NAME }}');
    if (expressionsIn(text).length === 0 || this.isKeptAsText(text)) return undefined;
    const whole = wholeExpression(text);
    if (whole === undefined) return { value: this.sampleOfText(text, kind, key), describedAs: 'this is text' };
    return sampleOfType(this.typeOf(whole, key));
  }

  private sampleOfText(text: string, kind: ParameterKind, key: Key): string {
    const parts = parseTemplate(text).map((part) => {
      if (typeof part === 'string') return part;
      const type = this.typeOf(part.source, key);
      if (type && /^(list|map)/.test(type))
        this.complain(key, `${part.source} has type ${type}, and cannot be part of a text`);
      return { value: 'NAME' };
    });
    try {
      return fillText(parts, kind);
    } catch (error) {
      this.complain(key, describeError(error));
      return '';
    }
  }

  private typeOf(source: string, key: Key): string | undefined {
    const checked = checkExpression(source, this.declarations);
    if ('type' in checked) return checked.type;
    this.complain(key, checked.problem);
    return undefined;
  }
}
