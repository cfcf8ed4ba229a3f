import type { types, ViewOutput } from '@slack/bolt';
import { KedgeError } from '../../base/errors.js';
import { truncate } from '../../base/words.js';
import { plain } from '../../model/view/block-kit.js';
import { fitView } from '../../model/view/fit.js';
import { printable } from '../../model/view/terminal.js';
import type { Block } from '../../model/view/view.js';
import { dialog, type DialogState } from './dialog.js';
import type { SlackParts, SlackRequest } from './request.js';

/** Slack's limits on a menu. */
export const MOST_OPTIONS = 100;
export const OPTION_VALUE_CHARACTERS = 150;
const OPTION_CHARACTERS = 75;
export const REASON_CHARACTERS = 500;

export interface Option {
  value: string;
  /** Default: the value. */
  label?: string;
  description?: string;
}

export type MenuSource = 'release' | 'object' | 'revision';

export type Field = { id: string; label: string; hint?: string; optional?: boolean; initial?: string } & (
  | { type: 'text'; characters?: number }
  // `lines` gives one answer for each line.
  | { type: 'lines' | 'date' }
  | { type: 'choice' | 'choices'; options: Option[] }
  | { type: 'lookup'; of: MenuSource }
);

export interface Form {
  title: string;
  /** What it is about. */
  subject: Block[];
  fields: Field[];
  submit: string;
}

/** By field ID. A field that was left empty has none. */
export type Answers = Record<string, string[]>;

export interface FormType<State extends DialogState = DialogState> {
  /** Its callback ID. */
  name: string;
  draw(parts: SlackParts, state: State): Promise<Form>;
  /** It may give the dialog that comes next. If it throws, the form stays as it was filled in. */
  submit(parts: SlackParts, request: SlackRequest, state: State, answers: Answers): Promise<types.ModalView | void>;
}

/** What is wrong with the answers, by field ID. */
export class InvalidAnswers extends KedgeError {
  constructor(readonly problems: Record<string, string>) {
    super('usage', Object.values(problems).join(' '));
  }
}

/** `initial` fills fields in, by ID. */
export async function formDialog<State extends DialogState>(
  parts: SlackParts,
  type: FormType<State>,
  state: State,
  initial: Record<string, string | undefined> = {},
): Promise<types.ModalView> {
  const { title, subject, fields, submit } = await type.draw(parts, state);
  const view = dialog(title, fitView(subject).shown, state);
  const inputs = fields.map((field) => inputOf({ ...field, initial: initial[field.id] ?? field.initial }));
  return {
    ...view,
    callback_id: type.name,
    submit: plain(submit),
    close: plain('Cancel'),
    blocks: [...view.blocks, ...inputs],
  };
}

export function answersTo(fields: readonly Field[], { state }: Pick<ViewOutput, 'state'>): Answers {
  const read = (field: Field): string[] => {
    const [given] = Object.values(state.values[field.id] ?? {});
    const picked = [given?.selected_option ?? [], given?.selected_options ?? []].flat().map(({ value }) => value);
    if ('options' in field)
      return field.options.filter((each, index) => picked.includes(keyOf(each, index))).map(({ value }) => value);
    const text = given?.value ?? given?.selected_date ?? picked[0] ?? '';
    return (field.type === 'lines' ? text.split('\n') : [text]).map((each) => each.trim()).filter(Boolean);
  };
  const answers = Object.fromEntries(fields.map((field) => [field.id, read(field)]));
  // Slack takes spaces for an answer. And to a command, no choice of fields would mean all of them.
  const empty = fields.filter(({ id, optional }) => !optional && answers[id]!.length === 0);
  if (empty.length > 0)
    throw new InvalidAnswers(Object.fromEntries(empty.map(({ id, label }) => [id, `"${label}" needs an answer.`])));
  return answers;
}

export function slackOption(option: Option, index: number): types.PlainTextOption {
  const { value, label = value, description } = option;
  // The end of a name or a path is what tells it from the others.
  const text = label.length > OPTION_CHARACTERS ? `${truncate(label, 30)}${[...label].slice(-44).join('')}` : label;
  const short = (words: string): types.PlainTextElement => plain(truncate(printable(words), OPTION_CHARACTERS));
  return {
    text: short(text || '(empty)'),
    value: keyOf(option, index),
    ...(description && { description: short(description) }),
  };
}

function keyOf({ value }: Option, index: number): string {
  return value && value.length <= OPTION_VALUE_CHARACTERS ? value : `#${index}`;
}

function inputOf(field: Field): types.InputBlock {
  const { id, label, hint, optional } = field;
  return {
    type: 'input',
    block_id: id,
    label: plain(truncate(label, 200)),
    ...(hint && { hint: plain(truncate(hint, 1000)) }),
    ...(optional && { optional }),
    element: elementOf(field),
  };
}

function elementOf(field: Field): types.InputBlockElement {
  const { id: action_id, initial } = field;
  switch (field.type) {
    case 'text':
    case 'lines': {
      const size = field.type === 'text' ? { max_length: field.characters ?? 3000 } : { multiline: true };
      return {
        type: 'plain_text_input',
        action_id,
        ...size,
        ...(initial && { initial_value: initial.slice(0, size.max_length ?? 3000) }),
      };
    }
    case 'date':
      return { type: 'datepicker', action_id };
    case 'choices': {
      const options = field.options.slice(0, MOST_OPTIONS).map(slackOption);
      const initial_options = options.filter(({ value }) => initial?.split('\n').includes(value!));
      return {
        type: 'multi_static_select',
        action_id,
        options,
        ...(initial_options.length > 0 && { initial_options }),
      };
    }
    case 'choice': {
      const options = field.options.slice(0, MOST_OPTIONS).map(slackOption);
      const initial_option = options.find(({ value }) => value === initial);
      return { type: 'static_select', action_id, options, ...(initial_option && { initial_option }) };
    }
    case 'lookup':
      return {
        type: 'external_select',
        action_id: field.of,
        min_query_length: 0,
        placeholder: plain('Type to search'),
        ...(initial &&
          initial.length <= OPTION_VALUE_CHARACTERS && { initial_option: slackOption({ value: initial }, 0) }),
      };
  }
}
