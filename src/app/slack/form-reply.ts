import type { types, ViewOutput, ViewResponseAction } from '@slack/bolt';
import { describeError, type KedgeError } from '../../base/errors.js';
import { truncate } from '../../base/words.js';
import { renderBlockKit } from '../../model/view/block-kit.js';
import { fitView } from '../../model/view/fit.js';
import { type Block, paragraph } from '../../model/view/view.js';
import { Denial } from '../../workflows/access/rules.js';
import { dialog } from './dialog.js';
import { errorView } from './error-view.js';
import { type Answers, InvalidAnswers } from './form.js';

/** Slack waits 3 s for the answer to a form. */
const ANSWER_MS = 2000;
const NOTICE = 'kedge:notice';

/**
 * Keeps a form open until its work is done. Work that is slow gets a line above the form, and its result follows
 * there. Slack keeps what was typed for as long as the inputs stay the same.
 */
export class FormReply {
  private readonly timer: NodeJS.Timeout;
  private acknowledged: Promise<void> | undefined;
  private isAnswered = false;

  constructor(
    private readonly view: ViewOutput,
    private readonly ack: (answer?: ViewResponseAction) => Promise<void>,
    private readonly update: (view: types.ModalView) => Promise<unknown>,
  ) {
    const working = (): void => {
      this.acknowledged = ack({
        response_action: 'update',
        view: this.withNotice([paragraph('Working on it…')]),
      }).catch(() => {});
    };
    this.timer = setTimeout(working, ANSWER_MS);
  }

  /** Shows `next`, or closes the form. Once Slack has had its answer, only the person can close it. */
  async finish(next: types.ModalView | void): Promise<void> {
    const done = dialog(this.view.title.text, [paragraph('Done. The answer is in the channel.')]);
    await (next ? this.answer({ response_action: 'update', view: next }, next) : this.answer(undefined, done));
  }

  /** False if it could not be shown, as when the person has closed the form meanwhile. */
  refuse(error: KedgeError, answers: Answers): Promise<boolean> {
    const view = this.withNotice(errorView(error));
    const errors = error instanceof InvalidAnswers ? error.problems : blame(error, answers);
    return this.answer(errors ? { response_action: 'errors', errors } : { response_action: 'update', view }, view);
  }

  private async answer(inTime: ViewResponseAction | undefined, late: types.ModalView): Promise<boolean> {
    if (this.isAnswered) return false;
    this.isAnswered = true;
    clearTimeout(this.timer);
    if (!this.acknowledged) return this.ack(inTime).then(() => true);
    await this.acknowledged;
    return this.update(late).then(
      () => true,
      () => false,
    );
  }

  private withNotice(notice: Block[]): types.ModalView {
    const { title, submit, close, callback_id, private_metadata, blocks } = this.view;
    const [first] = renderBlockKit(fitView(notice).shown).blocks;
    return {
      type: 'modal',
      title,
      submit: submit ?? undefined,
      close: close ?? undefined,
      callback_id,
      private_metadata,
      blocks: [{ ...first!, block_id: NOTICE }, ...blocks.filter(({ block_id }) => block_id !== NOTICE)],
    };
  }
}

/** An error that quotes one answer, or names its flag, is shown under that field. */
function blame(error: KedgeError, answers: Answers): Record<string, string> | undefined {
  if (error instanceof Denial) return undefined;
  const words = error.message.split(/[\s"]+/).map((word) => word.replace(/[.,:]$/, ''));
  const [id, other] = Object.keys(answers).filter((each) =>
    [`--${each}`, ...answers[each]!].some((word) => words.includes(word)),
  );
  return id && !other ? { [id]: truncate(describeError(error), 500) } : undefined;
}
