import { refusal } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import type { Flags } from '../../commands/flags.js';
import { runView } from '../../model/run/run-view.js';
import type { LogLine, Person, Run } from '../../model/run/run.js';
import { logLineView, manualPromptView } from '../../model/run/stages-view.js';
import { hasStages, runOrStage, stagesInEffect } from '../../model/run/stages.js';
import { heading, note } from '../../model/view/view.js';
import type { RunEnding } from '../../remediation/engine/execute/execute.js';
import type { Operator } from '../../workflows/runs/direct-run.js';
import { hasExpired } from '../../workflows/runs/run-change.js';
import { show } from './output.js';
import { ask, showAndConfirm } from './prompt.js';

const PROGRESS_MS = 1000;

/** Asks the person at the terminal, and shows them how a run is going. */
export class TerminalOperator implements Operator {
  /** A pipeline that wants it runs explain itself. */
  readonly wantsAfterwards: boolean;
  private readonly isJson: boolean;

  constructor(
    readonly person: Person,
    private readonly flags: Flags,
  ) {
    this.isJson = flags.output === 'json';
    this.wantsAfterwards = !this.isJson;
  }

  tell(lines: LogLine[]): void {
    if (this.isJson && this.flags.yes) return;
    for (const line of lines)
      show(this.isJson || !line.view ? process.stderr : process.stdout, logLineView(line), this.flags);
  }

  approves(run: Run): Promise<boolean> {
    return this.confirm(run, 'Execute this plan?');
  }

  confirm(run: Run, question: string): Promise<boolean> {
    const unwritten = stagesInEffect(run).length > 0 ? 'nothing more' : 'nothing';
    return showAndConfirm(runView(run), question, this.flags, unwritten);
  }

  /** `--yes` does not answer a manual step, so a run that is known to meet one is not begun without a terminal. */
  assertCanAnswer({ stages = [] }: Run): void {
    const certain = stages.find(({ manual }) => manual && !manual.condition)?.manual;
    if (certain && !process.stdin.isTTY)
      throw refusal(
        `The manual step "${certain.name}" needs a person, and there is no terminal to ask on. Nothing was written.`,
        'Run it from a terminal, or in Slack. --yes does not answer a manual step.',
      );
  }

  async answerManualStep(run: Run): Promise<'done' | 'abort' | 'expired' | 'away'> {
    if (!process.stdin.isTTY) return 'away';
    show(process.stderr, [heading('Manual step', 'warning'), ...manualPromptView(run)], this.flags);
    const expired = AbortSignal.timeout(Math.max(0, Date.parse(run.expiresAt!) - Date.now()));
    for (;;) {
      const answer = await ask(`\nType done or abort, by ${formatTime(run.expiresAt)}: `, expired);
      if (expired.aborted || hasExpired(run)) return 'expired';
      if (answer === undefined) return 'away';
      if (/^(d|done|y|yes)$/i.test(answer)) return 'done';
      if (/^(a|abort|n|no)$/i.test(answer)) return 'abort';
    }
  }

  /** A first Ctrl-C reverts; a second one kills, and leaves the journal to resume from. */
  async supervise(run: Run, execute: Parameters<Operator['supervise']>[1]): Promise<RunEnding> {
    const say = (text: string): void => show(process.stderr, [note(text)]);
    const interrupted = new AbortController();
    const interrupt = (): void => {
      say(`Interrupted. Taking ${runOrStage(run)} back, unless it is only waiting for its pods…`);
      interrupted.abort('The run was interrupted.');
    };
    const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
    for (const signal of signals) process.once(signal, interrupt);
    try {
      const stage = hasStages(run) ? `, stage ${run.stage} of ${run.stages!.length}` : '';
      if (!this.isJson) show(process.stderr, [heading(`Run ${run.id}${stage}`)]);
      const reports = { onStep: say, progress: { everyMs: PROGRESS_MS, show: say } };
      return await execute({ cancel: interrupted.signal, ...(!this.isJson && reports) });
    } finally {
      for (const signal of signals) process.off(signal, interrupt);
    }
  }
}
