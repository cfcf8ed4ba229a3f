import type { Bot } from '../app/server/wiring.js';
import type { Person } from '../model/run/run.js';
import type { Block } from '../model/view/view.js';
import type { Fleet } from '../platform/clusters/fleet.js';
import type { Where } from '../platform/clusters/where.js';
import type { Config } from '../platform/config/config.js';
import type { Store } from '../workflows/store.js';
import type { FlagName, Flags } from './flags.js';
import type { RunSubmitter } from './run-submitter.js';

/** One row of the command table. It holds no code, so that help needs to import nothing. */
export interface Command {
  /** One word, or two for a subcommand. */
  name: string;
  /** In the usual notation; `[X]` is optional and `…` repeats. */
  args: string;
  summary: string;
  details?: string;
  flags: FlagName[];
  examples: string[];
  terminalOnly?: boolean;
  /** It reads the config file itself, to report a broken one; its context has none. */
  loadsConfig?: boolean;
  load(): Promise<Handler>;
}

export type Handler = (input: Input, context: Context) => Promise<Outcome>;

export interface Input {
  args: string[];
  flags: Flags;
}

/** What a door gives a command. In Slack, the fleet is only what this person may read in this channel. */
export interface Context {
  door: 'terminal' | 'slack';
  person: Person;
  config: Config;
  env: NodeJS.ProcessEnv;
  /** Set in Slack. */
  slack?: { bot: Bot; channel: string };
  fleet(): Promise<Fleet>;
  desk(): Promise<RunSubmitter>;
  /** Undefined in a terminal without `REDIS_URL`. */
  store(): Promise<Store | undefined>;
  /** Says what a slow command is doing. */
  progress(text: string): void;
}

export interface Outcome {
  json: unknown;
  /** A function, so that `-o json` pays nothing for it. */
  view(): Block[];
  /** For `-o jsonl`. */
  jsonLines?(): string;
  /** 2 for drift or findings; 1, which outranks it, for anything unreadable. */
  exitCode?: 0 | 1 | 2;
}

export function whereOf({ flags }: Input, { door }: Context): Where {
  const everywhere = flags['all-namespaces'];
  return {
    cluster: flags.cluster,
    namespace: everywhere ? undefined : flags.namespace,
    prefersContextNamespace: door === 'terminal' && !everywhere,
  };
}

export function exitCodeOf(incomplete: boolean, found: boolean): 0 | 1 | 2 {
  if (incomplete) return 1;
  return found ? 2 : 0;
}
