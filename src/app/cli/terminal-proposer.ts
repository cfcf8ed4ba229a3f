import type { Proposer } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import { draftView } from '../../workflows/proposals/proposal-view.js';
import { showAndConfirm } from './prompt.js';

/** Kubernetes RBAC and the person's own token decide what a terminal may do. */
export function terminalProposer(flags: Flags, env: NodeJS.ProcessEnv): Proposer {
  return {
    env,
    admit: async () => {},
    confirm: async (draft) =>
      (await showAndConfirm(draftView(draft), 'Open this pull request?', flags)) ? 'yes' : 'no',
  };
}
