import type { RunSubmitter } from '../../commands/command.js';
import type { Person } from '../../model/run/run.js';
import { cancelView } from '../../model/run/run-view.js';
import { paragraph } from '../../model/view/view.js';
import type { Approvals } from '../../workflows/runs/approvals.js';

/** Posts the plan in the channel for approval. A worker executes it. */
export function slackSubmitter(approvals: Approvals, person: Person, channel: string): RunSubmitter {
  return {
    admit: (target, runbook) => approvals.admit(person, target, runbook),
    async submit(planned, command) {
      const { run, posting } = await approvals.request(planned.run, channel, command);
      const delayed = `Run ${run.id} is stored. Slack has not confirmed that it posted the plan. Kedge follows that up in this channel.`;
      return { json: run, view: () => (posting === 'posted' ? [] : [paragraph(delayed)]) };
    },
    async cancel(found, reason) {
      const run = await approvals.cancel(found.run, person, reason);
      return {
        json: run,
        view: () => (run.state === 'cancelled' ? [paragraph(`Run ${run.id} is cancelled.`)] : cancelView(run)),
      };
    },
  };
}
