import { runView } from '../model/run/run-view.js';
import { paragraph } from '../model/view/view.js';
import { Journal } from '../remediation/engine/journal/journal.js';
import type { Planned } from '../remediation/engine/plan/finish-plan.js';
import { resolveTarget } from '../remediation/engine/target.js';
import { loadCatalogue, selectRunbook } from '../remediation/runbooks/catalogue.js';
import { parseInputs } from '../remediation/runbooks/inputs.js';
import { planRunbook } from '../remediation/runbooks/plan-runbook.js';
import { findRun } from '../workflows/runs/find-runs.js';
import { planUndoOf } from '../workflows/runs/plan-run.js';
import { type Context, type Handler, type Input, type Outcome, whereOf } from './command.js';

export const run: Handler = async (input, context) => {
  const [name, targetText, ...pairs] = input.args;
  const { config, door, person: requester } = context;
  const runbook = selectRunbook(await loadCatalogue(config), name!);
  const inputs = parseInputs(runbook, pairs);
  const target = await resolveTarget(await context.fleet(), runbook.target, targetText!, whereOf(input, context));
  if (!input.flags['dry-run']) await (await context.desk()).admit(target.name, runbook.name);
  context.progress('Planning');
  return submit(await planRunbook(runbook, target, inputs, config, { door, requester }), input, context);
};

export const undo: Handler = async (input, context) => {
  const { config, door, person: requester } = context;
  const { run: original } = await findRun(context, whereOf(input, context), input.args[0]!);
  if (!input.flags['dry-run']) await (await context.desk()).admit(original.target, original.runbook.name);
  context.progress('Planning');
  return submit(
    await planUndoOf(original.id, original, { fleet: await context.fleet(), config, door, requester }),
    input,
    context,
  );
};

async function submit(planned: Planned, { flags }: Input, context: Context): Promise<Outcome> {
  const { run: shown, plan } = planned;
  const cluster = await (await context.fleet()).member(shown.target.cluster).open();
  await Journal.create(cluster, shown, plan, true);
  if (!flags['dry-run']) return (await context.desk()).submit(planned);
  return { json: shown, view: () => [...runView(shown), paragraph('This was a dry run. Nothing was written.')] };
}
