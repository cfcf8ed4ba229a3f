import { attempt } from '../../base/errors.js';
import type { Context, Outcome, RunSubmitter } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import { cancelView, nextView, resultView, runHeading } from '../../model/run/run-view.js';
import { isFinished, type Run, type TargetName } from '../../model/run/run.js';
import { manualPromptView } from '../../model/run/stages-view.js';
import { hasStages, journalIdOf, needsApproval, undoIdsOf } from '../../model/run/stages.js';
import { suggestions, type SuggestedCommand } from '../../model/view/view.js';
import { whoAmI } from '../../platform/kube/who-am-i.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { admitDirectRun, interruptedJournal } from '../../workflows/runs/direct-admission.js';
import { declineDirectRun, DirectRun } from '../../workflows/runs/direct-run.js';
import type { FoundRun } from '../../workflows/runs/find-runs.js';
import { consultJournal, evidenceFor } from '../../workflows/runs/journal-evidence.js';
import { fromJournalRun } from '../../workflows/runs/journal-runs.js';
import type { AskedRunbook, Planning } from '../../workflows/runs/plan-run.js';
import { pullRequestOffer } from '../../workflows/runs/pull-request-offer.js';
import { cancelRun } from '../../workflows/runs/transitions.js';
import { storeUndos } from '../../workflows/runs/undone.js';
import { TerminalOperator } from './terminal-operator.js';

const JOURNAL_DEADLINE_MS = 10_000;

/** Shows the plan, asks, and executes it in this process. */
export class TerminalSubmitter implements RunSubmitter {
  private clusterUser: Promise<string | undefined> | undefined;
  private readonly operator: TerminalOperator;

  constructor(
    private readonly context: Context,
    private readonly flags: Flags,
  ) {
    this.operator = new TerminalOperator(context.caller.person, flags);
  }

  async admit(target: TargetName, runbook: AskedRunbook): Promise<void> {
    const planning = await this.planning();
    await admitDirectRun(planning, target, runbook, this.flags['break-glass']);
    // It is asked beside the planning, so that it costs no time.
    this.clusterUser = whoAmI(await planning.fleet.member(target.cluster).open());
  }

  async submit({ plan, run: planned }: Planned): Promise<Outcome> {
    const { operator } = this;
    const clusterUser = await this.clusterUser;
    const requester = { ...planned.requester, ...(clusterUser && { clusterUser }) };
    const run = { ...planned, requester, breakGlass: this.flags['break-glass'] };
    operator.assertCanAnswer(run);
    if (isFinished(run.state) && this.flags.output === 'json') return this.outcomeOf(run);
    operator.tell(run.log);
    if (isFinished(run.state)) return this.outcomeOf(run);
    if (needsApproval(run) && !(await operator.approves(run))) return this.outcomeOf(declineDirectRun(run));
    const planning = await this.planning();
    const ended = await DirectRun.start(planning, operator, { plan, run }, !this.flags.yes);
    // The run that was undone may have a message in Slack. Without Redis, `runs` still tells from the journals.
    if (ended.undoes)
      await attempt(this.context.store().then((store) => store && storeUndos(store.runs, planning.fleet, ended)));
    return this.outcomeOf(ended);
  }

  async cancel(found: FoundRun, reason: string | undefined): Promise<Outcome> {
    const { run } = found;
    const journal = found.journals.at(-1);
    const { person } = this.context.caller;
    if (isLeftWaiting(run)) {
      const ended = await DirectRun.cancelWaiting(await this.planning(), this.operator, journal!, reason);
      return { ...this.outcomeOf(ended), exitCode: 0 };
    }
    const store = await this.context.store();
    if (journal?.run.id === journalIdOf(run) || !store)
      return this.resume(found, `${person.name} cancelled the run${reason ? `: ${reason}` : '.'}`);
    const evidence = await consultJournal(this.context.fleet, run, JOURNAL_DEADLINE_MS);
    const now = await store.runs.change(run.id, (stored) =>
      cancelRun(stored, person, evidenceFor(stored, run, evidence), reason),
    );
    return { json: now, view: () => cancelView(now), exitCode: now.state === 'cancelled' || now.cancelRequest ? 0 : 1 };
  }

  /** Goes on with an interrupted run, or with a `revertReason`, takes it back. */
  async resume(found: FoundRun, revertReason?: string): Promise<Outcome> {
    const { operator } = this;
    const { run } = found;
    const planning = await this.planning();
    if (isLeftWaiting(run)) return this.outcomeOf(await DirectRun.proceed(planning, operator, found.journals.at(-1)!));
    const journal = await interruptedJournal(found, this.flags['all-namespaces'] === true);
    const question = `${revertReason ? `Take ${hasStages(run) ? 'this stage' : 'this run'} back` : 'Finish this run'}? Any other process that is still working on it will stop.`;
    if (!(await operator.confirm(fromJournalRun(journal.run), question)))
      return { ...this.outcomeOf(run), exitCode: 1 };
    const ended = await DirectRun.resume(planning, operator, journal, revertReason);
    const isLeftToWorker = ended.door === 'slack' && ended.state === 'awaiting-manual-step';
    const isDone = revertReason ? ended.state === 'reverted' : ended.state === 'succeeded' || isLeftToWorker;
    return { ...this.outcomeOf(ended), exitCode: isDone ? 0 : 1 };
  }

  private outcomeOf(run: Run): Outcome {
    const offer = (label: string, ...words: string[]): SuggestedCommand => ({
      label,
      command: [...words, '-n', run.target.namespace],
    });
    const offers = [
      ...undoIdsOf(run).map((id, index) => offer(index === 0 ? 'To take it back' : 'And then', 'undo', id)),
      ...(isLeftWaiting(run) ? [offer('To go on', 'resume', run.id), offer('To end it', 'cancel', run.id)] : []),
    ];
    return {
      json: run,
      view: () => [
        runHeading(run),
        ...manualPromptView(run),
        ...resultView(run),
        ...nextView(run),
        ...pullRequestOffer(this.context.config, run),
        ...(offers.length > 0 ? [suggestions(...offers)] : []),
      ],
      exitCode: run.state === 'succeeded' ? 0 : 1,
    };
  }

  private async planning(): Promise<Planning> {
    return { fleet: await this.context.fleet(), config: this.context.config };
  }
}

/** Whether a terminal has left it at a manual step. Only a journal can tell of that. */
function isLeftWaiting({ door, state }: Run): boolean {
  return door === 'terminal' && state === 'awaiting-manual-step';
}
