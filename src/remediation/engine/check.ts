import type { Masker } from '../../model/masking/masker.js';
import type { Parameterised } from './parameters.js';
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
