import { remember } from '../../base/collections.js';
import { refusal } from '../../base/errors.js';
import { child, same, type Json, type JsonObject, type Value } from '../../model/manifest/json.js';
import type { Masker } from '../../model/masking/masker.js';
import type { Inputs } from '../../model/run/run.js';
import { TargetReader } from '../engine/target-reader.js';
import { toCel } from './cel-values.js';
import { evaluateCel, namesIn } from './cel.js';
import { fillText, kindOfParameter, type FilledTemplate, type ParameterKind } from './fill-text.js';
import { expressionsIn, parseTemplate, referencedInput, wholeExpression } from './template.js';
import { readVariable } from './variables.js';

/** Whether a text of a runbook is no expression, although it looks like one. */
export type KeptAsText = (text: string) => boolean;

export interface EvaluatorOptions {
  /** The inputs that may be given several times. */
  lists?: string[];
  isKeptAsText?: KeptAsText;
  /** For a text that is shown: objects are read as its reader may see them. */
  shownThrough?: Masker;
}

/** Gives a runbook's expressions their values. It reads only the variables that they name, and each once. */
export class Evaluator {
  private readonly variables = new Map<string, Promise<unknown>>();
  /** Each value that was made from inputs, since what is made from a secret gives the secret away. */
  private readonly made: { value: Json; from: Json[] }[] = [];

  constructor(
    private readonly reader: TargetReader,
    private readonly inputs: Inputs,
    private readonly options: EvaluatorOptions = {},
  ) {}

  async holds(condition: string): Promise<boolean> {
    const value = await this.evaluate(condition);
    if (typeof value === 'boolean') return value;
    throw refusal(`The runbook's condition ${condition} is neither true nor false.`, 'Correct the runbook.');
  }

  async text(text: string, kind: ParameterKind = 'text'): Promise<string> {
    const parts: FilledTemplate = [];
    for (const part of parseTemplate(text)) {
      if (typeof part === 'string') parts.push(part);
      else parts.push({ value: asTextPart(await this.evaluate(part.source), part.source) });
    }
    return fillText(parts, kind);
  }

  /** A step's parameters. Values go in once and whole, so none changes the step's shape. One that is absent leaves its key out. */
  async parameters(written: JsonObject): Promise<JsonObject> {
    const filled: [string, Value][] = [];
    for (const [key, value] of Object.entries(written))
      filled.push([key, await this.fill(value, kindOfParameter(key))]);
    return withoutAbsent(filled);
  }

  /** Those that an expression names. One that may be given several times is a list, also if it was given once. */
  inputsFor(source: string): Inputs {
    const named = namesIn(source).inputs;
    const given = Object.entries(this.inputs).filter(([name]) => named?.includes(name) ?? true);
    return Object.fromEntries(
      given.map(([name, value]) => [name, this.options.lists?.includes(name) ? [value].flat() : value]),
    );
  }

  /** The inputs that a parameter's expressions name. */
  inputsIn(written: Value): Json[] {
    if (typeof written === 'object') return Object.values(written ?? {}).flatMap((item) => this.inputsIn(item));
    const sources = typeof written === 'string' ? expressionsIn(written) : [];
    return sources.flatMap((source) => Object.keys(this.inputsFor(source))).map((name) => this.inputs[name]!);
  }

  /** The inputs from which any part of these values was made. */
  inputsBehind(values: readonly Json[]): Json[] {
    const holds = (whole: Value, part: Json): boolean =>
      same(whole, part) || (typeof whole === 'object' && Object.values(whole ?? {}).some((item) => holds(item, part)));
    return this.made.filter(({ value }) => values.some((whole) => holds(whole, value))).flatMap(({ from }) => from);
  }

  private async fill(written: Value, kind: ParameterKind): Promise<Value> {
    if (typeof written === 'string') return this.fillString(written, kind);
    if (typeof written !== 'object' || written === null) return written;
    const filled: [string, Value][] = [];
    for (const [key, item] of Object.entries(written)) filled.push([key, await this.fill(item, kind)]);
    return Array.isArray(written) ? (Object.values(withoutAbsent(filled)) as Json[]) : withoutAbsent(filled);
  }

  private async fillString(text: string, kind: ParameterKind): Promise<Value> {
    const input = referencedInput(text);
    if (input !== undefined) return child(this.inputs, input);
    if (expressionsIn(text).length === 0 || this.options.isKeptAsText?.(text)) return text;
    const whole = wholeExpression(text);
    const value = await (whole === undefined ? this.text(text, kind) : this.evaluate(whole));
    if (value !== undefined) this.made.push({ value, from: this.inputsIn(text) });
    return value;
  }

  private async evaluate(source: string): Promise<Value> {
    const read = namesIn(source).variables.map(async (name) => [
      name,
      await remember(this.variables, name, () => readVariable(this.reader, name, this.options.shownThrough)),
    ]);
    const variables = Object.fromEntries(await Promise.all(read)) as Record<string, unknown>;
    return evaluateCel(source, { ...variables, inputs: toCel(this.inputsFor(source)) });
  }
}

function withoutAbsent(entries: [string, Value][]): JsonObject {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function asTextPart(value: Value, source: string): string | number | boolean {
  if (value !== undefined && typeof value !== 'object') return value;
  const what = value === undefined || value === null ? 'has no value' : 'is a list or a map';
  throw refusal(`The runbook puts ${source} into a text, and that ${what}.`, 'Correct the runbook.');
}
