import type { RunSubmitter } from '../../commands/command.js';
import { cancelView } from '../../model/run/run-view.js';
import { isApplied, isAutomatic, type Person, type Run } from '../../model/run/run.js';
import { undoIdsOf } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { type Block, buttons, labelled, paragraph, suggestions } from '../../model/view/view.js';
import { asksPerson, copiedButtons, isPlanCut, reviewButton, waitingView } from '../../workflows/runs/run-message.js';
import { unlessWaiting } from '../../workflows/runs/same-plan.js';
import type { SlackParts } from './request.js';

/** Posts the plan in the channel for approval. A worker executes it. */
export function slackSubmitter(parts: SlackParts, person: Person, channel: string): RunSubmitter {
  const { approvals } = parts;
  return {
    admit: (target, runbook) => approvals.admit(person, target, runbook),
    async submit(planned, command) {
      const requested = await unlessWaiting(parts, planned.run, () => approvals.request(planned.run, channel, command));
      if ('waiting' in requested) {
        const view = await alreadyWaitingView(parts, channel, requested.waiting, planned.run);
        return { json: requested.waiting, view: () => view };
      }
      const { run, posting } = requested;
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
    approval: {
      withButtons: (run, view) => withButtons(parts, channel, run, view),
      reject: (run, reason) => approvals.reject(run, person, reason),
    },
  };
}

async function alreadyWaitingView(
  parts: SlackParts,
  channel: string,
  run: StoredRun,
  { reason }: Run,
): Promise<Block[]> {
  const state = run.state === 'queued' ? 'approved and queued' : 'waiting for approval';
  return [
    paragraph(
      { strong: `The same plan is already ${state}` },
      `, as run ${run.id}. ${isAutomatic(run.requester) ? `Kedge prepared it for ${run.requester.name}` : `${run.requester.name} asked for it`} in `,
      ...(await parts.messenger.pointTo(run.message)),
      '.',
    ),
    ...(reason && reason !== run.reason ? [labelled('Reason given this time', reason)] : []),
    reviewFrom(parts, channel, run),
  ];
}

async function withButtons(parts: SlackParts, channel: string, shown: Run, view: Block[]): Promise<Block[]> {
  const { store, messenger } = parts;
  const undo = undoIdsOf(shown).map((id) =>
    suggestions({ label: id === shown.id ? 'Undo' : `Undo ${id}`, command: ['undo', id] }),
  );
  const run = await store.runs.get(shown.id);
  // What is shown may come from a journal that is ahead of Redis.
  if (run?.state !== shown.state || isApplied(run)) return [...view, ...undo];
  const isHere = run.message.channel === channel;
  if (!asksPerson(run)) return [...view, ...undo, buttons(...(isHere ? copiedButtons(run) : []))];
  // An answer that is cut loses its end, and these buttons with it.
  if (isHere && !isPlanCut(run)) return [...view, waitingView(run), buttons(...copiedButtons(run))];
  const where = paragraph('It waits for an answer in ', ...(await messenger.pointTo(run.message)), '.');
  return view.toSpliced(1, 0, where, reviewFrom(parts, channel, run));
}

/** From another channel the dialog goes by the rules of the App Home, which an environment with `channels` rules out. */
function reviewFrom({ policy }: SlackParts, channel: string, run: StoredRun): Block {
  const mayOpen = run.message.channel === channel || !policy.environmentOf(run.target.cluster).channels;
  return buttons(...(mayOpen ? [reviewButton(run)] : []));
}
