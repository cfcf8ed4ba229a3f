import type { types, ViewOutput } from '@slack/bolt';
import { truncate } from '../../base/words.js';
import { plain } from '../../model/view/block-kit.js';
import type { SuggestedCommand } from '../../model/view/view.js';

type Asks = NonNullable<SuggestedCommand['asks']>;

/** What a form is about. Like a button, it carries only an id. */
export interface FormSubject {
  id: string;
  channel: string;
}

export function form(callback: string, title: string, asks: Asks, subject: FormSubject): types.ModalView {
  return {
    type: 'modal',
    callback_id: callback,
    private_metadata: JSON.stringify(subject),
    title: plain(truncate(title, 24)),
    submit: plain('Submit'),
    blocks: asks.map(({ flag, label, type }) => ({
      type: 'input',
      block_id: flag,
      label: plain(label),
      element:
        type === 'date'
          ? { type: 'datepicker', action_id: flag }
          : { type: 'plain_text_input', action_id: flag, max_length: 500 },
    })),
  };
}

export function subjectOf(view: ViewOutput): FormSubject {
  return JSON.parse(view.private_metadata) as FormSubject;
}

export function answerTo(view: ViewOutput, flag: string): string {
  const answer = view.state.values[flag]?.[flag];
  return answer?.value ?? answer?.selected_date ?? '';
}
