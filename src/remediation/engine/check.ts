import { KedgeError } from '../../base/errors.js';
import { textAt } from '../../model/manifest/json.js';
import type { Masker } from '../../model/masking/masker.js';
import type { Config } from '../../platform/config/config.js';
import { type Parameterised, parseParameters } from './parameters.js';
import type { CheckCall } from './plan.js';
import type { RunTarget } from './target.js';
import type { TargetReader } from './target-reader.js';

/** Something that holds or not. It serves as a precondition, as a check afterwards and as what `wait` waits for. */
export interface Check<Parameters = unknown> extends Parameterised<Parameters> {
  /** What holds, as a clause. `object` is the parameter of that name, or else the run's target. */
  describe(parameters: Parameters, object: string, masker: Masker): string;
  /** What is wrong, as a clause that quotes no value; undefined if it holds. */
  findProblem(parameters: Parameters, reader: TargetReader): Promise<string | undefined>;
}

export function defineCheck<Parameters>(check: Check<Parameters>): Check {
  return check;
}

/** What the engine is given from above. */
export interface EngineSettings {
  config: Config;
  checks: readonly Check[];
}

export function findProblem(
  checks: readonly Check[],
  call: CheckCall,
  reader: TargetReader,
): Promise<string | undefined> {
  const check = checkOf(checks, call);
  return check.findProblem(parseParameters(check, call.with), reader);
}

export function describeCheck(
  { checks, target, masker }: { checks: readonly Check[]; target: RunTarget; masker: Masker },
  call: CheckCall,
): string {
  const check = checkOf(checks, call);
  return check.describe(parseParameters(check, call.with), textAt(call.with, 'object') ?? target.name.name, masker);
}

function checkOf(checks: readonly Check[], call: CheckCall): Check {
  const check = checks.find(({ name }) => name === call.check);
  if (check) return check;
  throw new KedgeError('not-found', `This version of Kedge has no check ${call.check}.`);
}
