import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from './lab.js';
import { type Daemon, startDaemon, waitFor } from './processes.js';
import { ids } from './slack/index.js';
import { projectRoot } from './tools.js';

export interface RunningBot extends Daemon {
  /** All that it has logged so far. */
  log(): string;
}

/** One production cluster named `lab`, whose fixes need one approval from the on-call group. */
export const labConfig = {
  version: 1,
  clusters: { lab: { context: 'lab' } },
  environments: { production: { approvals: 1, approvers: [ids.oncall], requesters: [ids.requester, ids.oncall] } },
  requestsPerMinute: 6000,
};

/** Writes a config file, and gives its path. */
export async function writeConfig(lab: Lab, config: object = labConfig): Promise<string> {
  return join(await lab.folder({ 'kedge.yaml': JSON.stringify(config) }), 'kedge.yaml');
}

/** Starts the `kedge serve` that is built in `root`, and waits until it is ready. `env` must point it at the stand-in. */
export async function startBot(
  lab: Lab,
  env: NodeJS.ProcessEnv,
  args: string[] = [],
  root: string = projectRoot,
): Promise<RunningBot> {
  if (!env.SLACK_API_URL) throw new Error('Without SLACK_API_URL the bot would call the real Slack');
  const file = join(lab.plane.folder, `bot-${randomUUID()}.log`);
  const unset = {
    SLACK_APP_TOKEN: '',
    SLACK_SIGNING_SECRET: '',
    REDIS_URL: '',
    KEDGE_CONFIG: '',
    KEDGE_HOOK_TOKEN: '',
    PORT: '',
    HOST: '',
  };
  const program = [join(root, 'dist/main.js'), 'serve', ...args];
  const daemon = startDaemon(process.execPath, program, file, { ...unset, ...lab.env, LOG_LEVEL: 'debug', ...env });
  const log = (): string => readFileSync(file, 'utf8');
  await waitFor('the bot', () => {
    if (daemon.process.exitCode !== null) throw new Error(`The bot exited:\n${log()}`);
    return log().includes('Kedge is ready');
  });
  return { ...daemon, log };
}
