import type { Logger } from 'pino';
import type { Person } from '../../model/run/run.js';
import type { Config } from '../../platform/config/config.js';
import type { Interaction, Messenger } from '../../platform/slack-api/messenger.js';
import type { Policy } from '../../workflows/access/policy.js';
import type { RunAccess } from '../../workflows/access/run-access.js';
import type { Approvals } from '../../workflows/runs/approvals.js';
import type { Store } from '../../workflows/store.js';

export interface SlackParts {
  config: Config;
  env: NodeJS.ProcessEnv;
  store: Store;
  policy: Policy;
  access: RunAccess;
  approvals: Approvals;
  messenger: Messenger;
  log: Logger;
}

/** One thing that a person did in Slack. */
export interface SlackRequest extends Interaction {
  /** It opens one dialog, within 3 s. */
  trigger?: string;
  /** The ID of the dialog whose button was pressed. */
  dialog?: string;
  /** The thread of the message whose button was pressed. */
  thread?: string;
}

export function personOf({ policy }: SlackParts, { user, team }: SlackRequest): Promise<Person> {
  return policy.directory.person(user, team, 'recent');
}
