import { KedgeError } from '../../base/errors.js';
import { textAt } from '../../model/manifest/json.js';
import type { Check } from '../engine/check.js';
import { parseParameters } from '../engine/parameters.js';
import type { CheckCall } from '../engine/plan.js';
import type { Planner } from '../engine/plan/planner.js';
import type { TargetReader } from '../engine/target-reader.js';
import { field } from './field.js';
import { inSync } from './in-sync.js';
import { rolledOut } from './rolled-out.js';
import { status } from './status.js';

export const checks: readonly Check[] = [status, field, inSync, rolledOut];

export function findProblem(call: CheckCall, reader: TargetReader): Promise<string | undefined> {
  const check = checkOf(call);
  return check.findProblem(parseParameters(check, call.with), reader);
}

export function describeCheck(call: CheckCall, { target, masker }: Planner): string {
  const check = checkOf(call);
  return check.describe(parseParameters(check, call.with), textAt(call.with, 'object') ?? target.name.name, masker);
}

function checkOf(call: CheckCall): Check {
  const check = checks.find(({ name }) => name === call.check);
  if (check) return check;
  throw new KedgeError('not-found', `This version of Kedge has no check ${call.check}.`);
}
