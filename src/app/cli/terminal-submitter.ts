import { createInterface } from 'node:readline/promises';
import { attempt, refusal } from '../../base/errors.js';
import type { Context, Outcome, RunSubmitter } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import { isReversible, type Run, type TargetName } from '../../model/run/run.js';
import { cancelView, nextView, resultView, runHeading, runView } from '../../model/run/run-view.js';
import { heading, note, suggestions } from '../../model/view/view.js';
import { whoAmI } from '../../platform/kube/who-am-i.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import {
  admitDirectRun,
  declineDirectRun,
  interruptedJournal,
  resumeDirectRun,
  startDirectRun,
  type Supervise,
} from '../../workflows/runs/direct-run.js';
import type { FoundRun } from '../../workflows/runs/find-runs.js';
import { consultJournal } from '../../workflows/runs/journal-evidence.js';
import type { Planning } from '../../workflows/runs/plan-run.js';
import { cancelRun } from '../../workflows/runs/transitions.js';
import { storeUndos } from '../../workflows/runs/undone.js';
import { show } from './output.js';

const PROGRESS_MS = 1000;
const JOURNAL_DEADLINE_MS = 10_000;

/** Shows the plan, asks, and executes it in this process. */
export class TerminalSubmitter implements RunSubmitter {
  private clusterUser: Promise<string | undefined> | undefined;

  constructor(
    private readonly context: Context,
    private readonly flags: Flags,
  ) {}

  async admit(target: TargetName, runbook: string): Promise<void> {
    const planning = await this.planning();
    await admitDirectRun(planning, target, runbook, this.flags['break-glass']);
    // It is asked beside the planning, so that it costs no time.
    this.clusterUser = whoAmI(await planning.fleet.member(target.cluster).open());
  }

  async submit({ plan, run: planned }: Planned): Promise<Outcome> {
    const clusterUser = await this.clusterUser;
    const requester = { ...planned.requester, ...(clusterUser && { clusterUser }) };
    const run = { ...planned, requester, breakGlass: this.flags['break-glass'] };
    if (!(await this.confirm(run, 'Execute this plan?'))) return outcomeOf(declineDirectRun(run));
    const planning = await this.planning();
    const ended = await startDirectRun(planning, { plan, run }, !this.flags.yes, this.supervisorOf(run));
    // The run that was undone may have a message in Slack. Without Redis, `runs` still tells from the journals.
    if (ended.undoes)
      await attempt(this.context.store().then((store) => store && storeUndos(store.runs, planning.fleet, ended)));
    // A pipeline that wants this runs explain itself.
    if (this.flags.output === 'json') return outcomeOf(ended);
    const { withAfterwards } = await import('../../workflows/runs/afterwards.js');
    return outcomeOf(await withAfterwards(planning, ended));
  }

  async cancel(found: FoundRun, reason: string | undefined): Promise<Outcome> {
    const { run, journal } = found;
    const { person } = this.context.caller;
    const store = await this.context.store();
    if (journal || !store) return this.resume(found, `${person.name} cancelled the run${reason ? `: ${reason}` : '.'}`);
    const evidence = await consultJournal(this.context.fleet, run, JOURNAL_DEADLINE_MS);
    const now = await store.runs.change(run.id, (stored) => cancelRun(stored, person, evidence, reason));
    return { json: now, view: () => cancelView(now), exitCode: now.state === 'cancelled' || now.cancelRequest ? 0 : 1 };
  }

  /** Goes on with an interrupted run, or with a `revertReason`, takes it back. */
  async resume(found: FoundRun, revertReason?: string): Promise<Outcome> {
    const journal = await interruptedJournal(found, this.flags['all-namespaces'] === true);
    const question = `${revertReason ? 'Take this run back' : 'Finish this run'}? Any other process that is still working on it will stop.`;
    if (!(await this.confirm(journal.run, question))) return { ...outcomeOf(found.run), exitCode: 1 };
    const ended = await resumeDirectRun(this.context.config, journal, revertReason, this.supervisorOf(found.run));
    return { ...outcomeOf(ended), exitCode: ended.state === (revertReason ? 'reverted' : 'succeeded') ? 0 : 1 };
  }

  private async planning(): Promise<Planning> {
    return { fleet: await this.context.fleet(), config: this.context.config };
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
  private supervisorOf({ id }: Run): Supervise {
    return async (execute) => {
      const say = (text: string): void => show(process.stderr, [note(text)]);
      const interrupted = new AbortController();
      const interrupt = (): void => {
        say('Interrupted. Taking the run back, unless it is only waiting for its pods…');
        interrupted.abort('The run was interrupted.');
      };
      const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
      for (const signal of signals) process.once(signal, interrupt);
      try {
        if (this.flags.output !== 'json') show(process.stderr, [heading(`Run ${id}`)]);
        const reports = { onStep: say, progress: { everyMs: PROGRESS_MS, show: say } };
        return await execute({ cancel: interrupted.signal, ...(this.flags.output !== 'json' && reports) });
      } finally {
        for (const signal of signals) process.off(signal, interrupt);
      }
    };
  }
}

function outcomeOf(run: Run): Outcome {
  const undo = { label: 'To take it back', command: ['undo', run.id, '-n', run.target.namespace] };

  return {
    json: run,
    view: () => [
      runHeading(run),
      ...resultView(run),
      ...nextView(run),
      ...(isReversible(run) ? [suggestions(undo)] : []),
    ],
    exitCode: run.state === 'succeeded' ? 0 : 1,
  };
}
