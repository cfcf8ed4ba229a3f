import { createInterface } from 'node:readline/promises';
import { attempt, describeError, KedgeError, refusal } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { type Context, type Handler, type Outcome, whereOf } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import type { RunSubmitter } from '../../commands/run-submitter.js';
import { isFinished, isReversible, resultOf, type Run, type TargetName } from '../../model/run/run.js';
import { resultView, runHeading, runView } from '../../model/run/run-view.js';
import { heading, note, suggestions } from '../../model/view/view.js';
import { checks } from '../../remediation/checks/index.js';
import { resumeRun, type RunEnding, startRun } from '../../remediation/engine/execute/execute.js';
import type { ExecuteOptions } from '../../remediation/engine/execute/execution.js';
import { assertSafeToResume } from '../../remediation/engine/journal/journal-reach.js';
import { busyRefusal } from '../../remediation/engine/journal/journals.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import { requiredApprovals } from '../../workflows/access/rules.js';
import { findRun, type FoundRun } from '../../workflows/runs/find-runs.js';
import { planAgain } from '../../workflows/runs/plan-run.js';
import { show } from './output.js';

/** Executes in this process, with the operator's own credentials. */
export class TerminalSubmitter implements RunSubmitter {
  constructor(
    private readonly context: Context,
    private readonly flags: Flags,
  ) {}

  async admit(target: TargetName, runbook: string): Promise<void> {
    const member = (await this.context.fleet()).member(target.cluster);
    const environment = this.context.config.environments[member.environment];
    const approvals = environment ? requiredApprovals(environment, runbook) : 0;
    if (approvals > 0 && !this.flags['break-glass']?.trim()) {
      throw refusal(
        `The config requires ${count(approvals, 'approval')} for fixes on ${member.name}.`,
        'Ask in Slack, or add --break-glass REASON. The reason is recorded with the run.',
      );
    }
    const [other] = await unfinishedRuns(await member.open(), target);
    if (other) throw busyRefusal(other, target);
  }

  async submit(planned: Planned): Promise<Outcome> {
    const { config, person } = this.context;
    const fleet = await this.context.fleet();
    const run = { ...planned.run, breakGlass: this.flags['break-glass'] };
    if (!(await this.confirm(run, 'Execute this plan?')))
      return outcomeOf({ ...run, state: 'cancelled', result: resultOf('Nothing was written.') });
    // A prompt can stay open for a long time.
    const fresh = this.flags.yes
      ? planned
      : await attempt(planAgain(run, planned.plan.inputs, { fleet, config, door: 'terminal', requester: person }));
    if (fresh instanceof KedgeError || fresh.run.plan.digest !== run.plan.digest) {
      const why = fresh instanceof KedgeError ? describeError(fresh) : 'The cluster changed after the plan was shown.';
      return outcomeOf({ ...run, state: 'stale', result: resultOf(`${why} Nothing was written.`) });
    }
    const cluster = await fleet.member(run.target.cluster).open();
    return outcomeOf(await this.execute(run, (options) => startRun(cluster, run, fresh.plan, options)));
  }

  async cancel(found: FoundRun, reason: string | undefined): Promise<Outcome> {
    const { run, journal } = found;
    const { person } = this.context;
    const store = await this.context.store();
    if (journal || !store) return this.resume(found, `${person.name} cancelled the run${reason ? `: ${reason}` : '.'}`);
    const { cancelRun } = await import('../../workflows/runs/transitions.js');
    return { ...outcomeOf(await cancelRun(store, run.id, person, reason)), exitCode: 0 };
  }

  /** Goes on with an interrupted run, or with a `revertReason`, takes it back. */
  async resume({ run, journal }: FoundRun, revertReason?: string): Promise<Outcome> {
    if (!journal || isFinished(journal.run.state)) {
      throw refusal(
        `Run ${run.id} is ${run.state}, not interrupted.`,
        run.state === 'succeeded' ? `To reverse it: undo ${run.id}` : `See: runs ${run.id}`,
      );
    }
    await assertSafeToResume(journal, this.flags['all-namespaces'] === true);
    const question = `${revertReason ? 'Take this run back' : 'Finish this run'}? Any process that is still at it will stop.`;
    if (!(await this.confirm(journal.run, question))) return { ...outcomeOf(run), exitCode: 1 };
    const ended = await this.execute(run, (options) =>
      resumeRun(journal, revertReason ? { ...options, cancel: AbortSignal.abort(revertReason) } : options),
    );
    return { ...outcomeOf(ended), exitCode: ended.state === (revertReason ? 'reverted' : 'succeeded') ? 0 : 1 };
  }

  private async confirm(run: Run, question: string): Promise<boolean> {
    const { yes, output } = this.flags;
    if (!yes || output !== 'json') show(output === 'json' ? process.stderr : process.stdout, runView(run), this.flags);
    if (yes) return true;
    if (!process.stdin.isTTY)
      throw refusal(
        'There is no terminal to ask on, so nothing was written.',
        'Add --yes to go ahead, or --dry-run to only plan.',
      );
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
    const answer = await Promise.race([prompt.question(`\n${question} [y/N] `).catch(() => ''), closed]);
    prompt.close();
    return /^y(es)?$/i.test(answer.trim());
  }

  /** A first Ctrl-C reverts; a second one kills, and leaves the journal to resume from. */
  private async execute({ id }: Run, start: (options: ExecuteOptions) => Promise<RunEnding>): Promise<Run> {
    const say = (text: string): void => show(process.stderr, [note(text)]);
    const interrupted = new AbortController();
    const interrupt = (): void => {
      say('Interrupted. Taking the run back…');
      interrupted.abort('The run was interrupted.');
    };
    const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
    for (const signal of signals) process.once(signal, interrupt);
    try {
      if (this.flags.output !== 'json') show(process.stderr, [heading(`Run ${id}`)]);
      return (
        await start({
          config: this.context.config,
          checks,
          cancel: interrupted.signal,
          onStep: this.flags.output === 'json' ? undefined : say,
        })
      ).run;
    } finally {
      for (const signal of signals) process.off(signal, interrupt);
    }
  }
}

export const resume: Handler = async (input, context) =>
  new TerminalSubmitter(context, input.flags).resume(await findRun(context, whereOf(input, context), input.args[0]!));

function outcomeOf(run: Run): Outcome {
  const undo = { label: 'To take it back', command: ['undo', run.id, '-n', run.target.namespace] };

  return {
    json: run,
    view: () => [runHeading(run), ...resultView(run), ...(isReversible(run) ? [suggestions(undo)] : [])],
    exitCode: run.state === 'succeeded' ? 0 : 1,
  };
}
