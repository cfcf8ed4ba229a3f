import type { Layout } from '../analysis/explain/explain-view.js';
import type { Run, TargetName } from '../model/run/run.js';
import type { Block } from '../model/view/view.js';
import type { Fleet } from '../platform/clusters/fleet.js';
import type { Where } from '../platform/clusters/where.js';
import type { Config } from '../platform/config/config.js';
import type { Planned } from '../remediation/engine/plan/finish-plan.js';
import type { Caller } from '../workflows/access/caller.js';
import type { Draft } from '../workflows/proposals/proposal.js';
import type { ReportHost } from '../workflows/reports/report-host.js';
import type { FoundRun } from '../workflows/runs/find-runs.js';
import type { AskedRunbook } from '../workflows/runs/plan-run.js';
import type { Store } from '../workflows/store.js';
import type { FlagName, Flags } from './flags.js';

/** One row of the command table. It holds no code, so that help needs to import nothing. */
export type Command = SharedCommand | TerminalCommand;

interface CommandHelp {
  /** One word, or two for a subcommand. */
  name: string;
  /** In the usual notation; `[X]` is optional and `…` repeats. */
  args: string;
  summary: string;
  details?: string;
  /** More of them, about flags that Slack refuses. */
  terminalDetails?: string;
  flags: FlagName[];
  /** What `-o` takes beside text and json. */
  formats?: ('jsonl' | 'markdown')[];
  examples: string[];
}

export interface SharedCommand extends CommandHelp {
  terminalOnly?: false;
  load(): Promise<Handler>;
}

/** The CLI brings its handler. It is in the table so that Slack can say where it works. */
export interface TerminalCommand extends CommandHelp {
  name: 'runbooks lint' | 'resume' | 'serve' | 'doctor';
  terminalOnly: true;
}

export type Handler = (input: Input, context: Context) => Promise<Outcome>;

export interface Input {
  args: string[];
  flags: Flags;
}

/** What an entry point gives a command. Whatever differs between Slack and a terminal is behind it. */
export interface Context {
  caller: Caller;
  config: Config;
  /** What holds where a flag is left out. */
  defaults: Pick<Where, 'prefersContextNamespace'> & { channel?: string; layout?: Layout };
  /** The clusters that the caller may read. */
  fleet(): Promise<Fleet>;
  /** Undefined in a terminal without `REDIS_URL`. */
  store(): Promise<Store | undefined>;
  submitter(): Promise<RunSubmitter>;
  proposer(): Promise<Proposer>;
  reportHost(store: Store): Promise<ReportHost>;
  /** Says what a slow command is doing. */
  progress(text: string): void;
}

/** How a plan gets approved and executed: from Slack through approvers and the queue, from a terminal in process. */
export interface RunSubmitter {
  /** Refuses, before any planning, someone who may not ask for this. */
  admit(target: TargetName, runbook: AskedRunbook): Promise<void>;
  /** `command` is the words that plan it anew. */
  submit(planned: Planned, command: string[]): Promise<Outcome>;
  cancel(found: FoundRun, reason: string | undefined): Promise<Outcome>;
  /** Only Slack has approvers. */
  approval?: {
    /** A view of the run, with the ways to answer it from here. */
    withButtons(run: Run, view: Block[]): Promise<Block[]>;
    reject(run: Run, reason: string | undefined): Promise<Run>;
  };
}

/** How a pull request is agreed to: at a terminal's prompt, or by a button in Slack. */
export interface Proposer {
  /** It holds the forges' tokens. */
  env: NodeJS.ProcessEnv;
  /** Refuses, before any repository is read, someone who may not ask for this. */
  admit(run: Run): Promise<void>;
  /** Shows the diff and asks. Where the answer comes later, it gives the view that asks. */
  confirm(draft: Draft): Promise<'yes' | 'no' | Block[]>;
}

export interface Outcome {
  json: unknown;
  /** A function, so that `-o json` pays nothing for it. */
  view(): Block[];
  /** For `-o jsonl`. */
  jsonLines?(): string;
  /** For `-o markdown`. */
  markdown?(): string;
  /** 2 for drift or findings; 1, which outranks it, for anything unreadable. */
  exitCode?: 0 | 1 | 2;
}

/** What `-o` asks for, unless that is text. */
export function dataOf(outcome: Outcome, output: string | undefined): string | undefined {
  if (output === 'markdown') return outcome.markdown!();
  if (output === 'jsonl') return outcome.jsonLines!();
  return output === 'json' ? `${JSON.stringify(outcome.json, null, 2)}\n` : undefined;
}

export function whereOf({ flags }: Input, { defaults }: Context): Where {
  const everywhere = flags['all-namespaces'];
  return {
    cluster: flags.cluster,
    namespace: everywhere ? undefined : flags.namespace,
    prefersContextNamespace: defaults.prefersContextNamespace && !everywhere,
  };
}

export function exitCodeOf(incomplete: boolean, found: boolean): 0 | 1 | 2 {
  if (incomplete) return 1;
  return found ? 2 : 0;
}
