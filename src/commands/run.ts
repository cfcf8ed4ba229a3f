import { runView } from '../model/run/run-view.js';
import { addressOf } from '../model/run/run.js';
import { paragraph } from '../model/view/view.js';
import type { Planned } from '../remediation/engine/plan/finish-plan.js';
import { resolveTarget } from '../remediation/engine/target.js';
import { loadCatalogue, selectRunbook } from '../remediation/runbooks/catalogue.js';
import { namedInputs } from '../remediation/runbooks/input-uses.js';
import { parseInputs } from '../remediation/runbooks/inputs.js';
import { planRunbook } from '../remediation/runbooks/plan-runbook.js';
import { findRun } from '../workflows/runs/find-runs.js';
import { askedRunbook, assertJournalFits, planUndoOf, requestBy } from '../workflows/runs/plan-run.js';
import { inspectFirst } from '../workflows/runs/stage-work.js';
import { journalToUndo } from '../workflows/runs/undone.js';
import { type Context, type Handler, type Input, type Outcome, whereOf } from './command.js';

export const run: Handler = async (input, context) => {
  const [name, targetText, ...words] = input.args as [string, string, ...string[]];
  const { config, caller } = context;
  const runbook = selectRunbook(await loadCatalogue(config), name);
  const pairs = namedInputs(runbook, words);
  const inputs = parseInputs(runbook, pairs);
  const target = await resolveTarget(await context.fleet(), runbook.target, targetText, whereOf(input, context));
  if (!input.flags['dry-run']) await (await context.submitter()).admit(target.name, askedRunbook(runbook));
  context.progress('Planning');
  const planned = await planRunbook(runbook, target, inputs, config, requestBy(caller, input.flags.reason));
  return submit(planned, ['run', name, addressOf(target.name), ...pairs], input, context);
};

export const undo: Handler = async (input, context) => {
  const { config, caller } = context;
  const found = await findRun(context, whereOf(input, context), input.args[0]!);
  const { target, runbook } = found.run;
  const id = journalToUndo(found, input.args[0]!);
  if (!input.flags['dry-run']) await (await context.submitter()).admit(target, runbook);
  context.progress('Planning');
  const planned = await planUndoOf(
    id,
    target,
    { fleet: await context.fleet(), config },
    requestBy(caller, input.flags.reason),
  );
  return submit(planned, ['undo', id], input, context);
};

async function submit(planned: Planned, command: string[], { flags }: Input, context: Context): Promise<Outcome> {
  const planning = { fleet: await context.fleet(), config: context.config };
  await assertJournalFits(planning.fleet, planned);
  const { run: shown } = planned;
  const reason = shown.reason ? [`--reason=${shown.reason}`] : [];
  if (flags['dry-run'])
    return { json: shown, view: () => [...runView(shown), paragraph('This was a dry run. Nothing was written.')] };
  const inspected = { ...planned, run: await inspectFirst(planned, planning) };
  return (await context.submitter()).submit(inspected, [...command, ...reason]);
}
