import { refusal } from '../base/errors.js';
import { resultView, runHeading, runView } from '../model/run/run-view.js';
import { findRun } from '../workflows/runs/find-runs.js';
import { type Context, type Handler, type RunSubmitter, whereOf } from './command.js';

/** It only shows the plan, so that nobody approves what they have not seen. */
export const approve: Handler = async (input, context) => {
  const approval = await approvalIn(context);
  const { run } = await findRun(context, whereOf(input, context), input.args[0]!);
  const view = await approval.withButtons(run, runView(run));
  return { json: run, view: () => view };
};

export const reject: Handler = async (input, context) => {
  const approval = await approvalIn(context);
  const found = await findRun(context, whereOf(input, context), input.args[0]!);
  const run = await approval.reject(found.run, input.flags.reason);
  return { json: run, view: () => [runHeading(run), ...resultView(run)] };
};

async function approvalIn(context: Context): Promise<NonNullable<RunSubmitter['approval']>> {
  const { approval } = await context.submitter();
  if (approval) return approval;
  throw refusal(
    'Plans are approved and rejected only in Slack.',
    'From here you can read one with runs ID, or withdraw it with cancel ID.',
  );
}
