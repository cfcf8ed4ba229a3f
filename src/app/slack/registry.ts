import { ANY_RUNBOOK } from '../../commands/start-button.js';
import type { FormType } from './form.js';
import { offerForm, pressOffer } from './offer-form.js';
import type { SlackParts, SlackRequest } from './request.js';
import { review } from './review.js';
import { answerRun, planAgain, proposeRun, reasonForm, rejectPlan } from './run-buttons.js';
import { inputsForm, runbookForm } from './run-form.js';
import { runTyped } from './typed-command.js';

/** `detail` is what follows the colon in the button's action ID. */
type Press = (parts: SlackParts, request: SlackRequest, id: string, detail: string) => Promise<unknown>;

/** What each button does, by its action. Messages outlive a release, so no name here may go. */
export const buttonActions: Record<string, Press> = {
  offer: pressOffer,
  approve: (parts, request, id) => answerRun('approve', parts, request, id),
  cancel: (parts, request, id) => answerRun('cancel', parts, request, id),
  done: (parts, request, id) => answerRun('done', parts, request, id),
  abort: (parts, request, id) => answerRun('abort', parts, request, id),
  reject: rejectPlan,
  replan: planAgain,
  propose: proposeRun,
  repost: ({ approvals }, request, id) => approvals.postAgain(id, request),
  review: (parts, request, id, page) => review(parts, request, id, Number(page) || 0),
  start: (parts, request, runbook) => runTyped(parts, request, runbook === ANY_RUNBOOK ? ['run'] : ['run', runbook]),
};

export const forms: readonly FormType[] = [offerForm, reasonForm, runbookForm, inputsForm];
