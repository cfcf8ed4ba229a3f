import type { RunSubmitter } from '../../commands/command.js';
import type { Person } from '../../model/run/run.js';
import { paragraph } from '../../model/view/view.js';
import type { Approvals } from '../../workflows/runs/approvals.js';

/** Posts the plan in the channel for approval. A worker executes it. */
export function slackSubmitter(approvals: Approvals, person: Person, channel: string): RunSubmitter {
  return {
    admit: (target, runbook) => approvals.admit(person, target, runbook),
    async submit(planned, command) {
      const { run, isPosted } = await approvals.request(planned.run, channel, command);
      const delayed = `Run ${run.id} is stored. Slack did not take its plan, so Kedge will keep trying to post it.`;
      return { json: run, view: () => (isPosted ? [] : [paragraph(delayed)]) };
    },
    cancel: async ({ run }, reason) => ({
      json: await approvals.cancel(run, person, reason),
      view: () => [paragraph(`Run ${run.id} is cancelled.`)],
    }),
  };
}
