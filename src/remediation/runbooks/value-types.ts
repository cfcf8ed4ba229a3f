import type { Json } from '../../model/manifest/json.js';
import { checkExpression, type Declarations } from '../expressions/cel.js';
import type { KeptAsText } from '../expressions/evaluator.js';
import { expressionsIn } from '../expressions/template.js';
import { TARGET_VARIABLES } from '../expressions/variables.js';
import type { InputDefinition } from './inputs.js';
import type { RunbookFile } from './schema.js';

// What is known of a runbook's values before a run.

export interface Sample {
  value: Json;
  /** Its type, as a clause. Undefined where only a run can tell. */
  describedAs?: string;
}

const INPUT_TYPES: Record<InputDefinition['type'], { cel: string; sample: Json }> = {
  string: { cel: 'string', sample: '' },
  integer: { cel: 'int', sample: 1 },
  boolean: { cel: 'bool', sample: true },
  object: { cel: 'string', sample: 'Kind/name' },
  field: { cel: 'string', sample: 'spec' },
  json: { cel: 'dyn', sample: null },
};

const CEL_SAMPLES: Record<string, Json> = { string: '', int: 1, double: 0.5, bool: true, list: [], map: {} };

export function declarationsOf({ inputs, target }: RunbookFile): Declarations {
  const types = Object.entries(inputs).map(([name, { type, multiple }]) => {
    const { cel } = INPUT_TYPES[type];
    return [name, multiple ? `list<${cel}>` : cel] as const;
  });
  return { inputs: Object.fromEntries(types), ...TARGET_VARIABLES[target] };
}

export function sampleOfInput(name: string, { type, multiple }: InputDefinition): Sample {
  const { sample } = INPUT_TYPES[type];
  return {
    value: multiple ? [type === 'field' ? 'Kind/name spec' : sample] : sample,
    describedAs: type === 'json' ? undefined : `the input ${name} ${multiple ? 'can be a list' : `has type ${type}`}`,
  };
}

export function sampleOfType(type: string | undefined): Sample {
  const value = CEL_SAMPLES[type?.split('<')[0] ?? ''];
  return value === undefined ? { value: null } : { value, describedAs: `the expression has type ${type}` };
}

/**
 * A flat list of actions may be older than expressions, and may write another tool's `${{ }}`, such as a workflow's, into a
 * ConfigMap. So there, what names nothing of Kedge's and is not CEL stays text.
 */
export function textKeptIn(runbook: RunbookFile): KeptAsText {
  const { steps, preconditions, checks } = runbook;
  const isFlat =
    steps.every(({ action, when }) => action && when === undefined) &&
    [...preconditions, ...checks].every(({ check }) => !check.includes('${{'));
  const declarations = declarationsOf(runbook);
  // By its words, since one with a typing mistake may not parse.
  const namesOwn = new RegExp(`(?<![\\w.'"/-])(${Object.keys(declarations).join('|')})(?![\\w'"/-])`);
  const isForeign = (source: string): boolean =>
    !namesOwn.test(source) && 'problem' in checkExpression(source, declarations);
  return (text) => isFlat && !/\{\{\s*\.?inputs\./.test(text) && expressionsIn(text).some(isForeign);
}
