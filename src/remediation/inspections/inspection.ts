import type { Masker } from '../../model/masking/masker.js';
import type { Block } from '../../model/view/view.js';
import type { Parameterised } from '../engine/parameters.js';
import type { TargetReader } from '../engine/target-reader.js';

/** A runbook's target, with a masker that knows its secrets. Its cluster can persist nothing. */
export type InspectedTarget = TargetReader & { masker: Masker };

/** A step of a runbook that only reads. */
export interface Inspection<Parameters = unknown> extends Parameterised<Parameters> {
  /** What it shows, as the object of "Show …". `with` has been parsed. */
  describe(parameters: Parameters): string;
  /** Masked, since it is stored with the run. It names what it could not read. */
  look(parameters: Parameters, target: InspectedTarget): Promise<Block[]>;
}

export function defineInspection<Parameters>(inspection: Inspection<Parameters>): Inspection {
  return inspection;
}
