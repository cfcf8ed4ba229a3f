import { type Block, buttons } from '../model/view/view.js';

export const ANY_RUNBOOK = '*';

/** Opens the form that starts this runbook, or any. */
export function startButton(runbook?: string): Block {
  return buttons({ label: runbook ? 'Start this fix' : 'Start a fix', action: 'start', id: runbook ?? ANY_RUNBOOK });
}
