import { findRun } from '../workflows/runs/find-runs.js';
import { type Handler, whereOf } from './command.js';

export const cancel: Handler = async (input, context) => {
  const found = await findRun(context, whereOf(input, context), input.args[0]!);
  return (await context.submitter()).cancel(found, input.flags.reason);
};
