import { z } from 'zod';
import { blockIdOf, type InputBlock, type Option } from './block-kit.js';
import type { View } from './views.js';

/** What a user enters, by the input's block id, action id or label. In a menu, an option's value or its text. */
export type FormValues = Record<string, string | string[]>;
/** A modal's `state.values`. */
export type FormState = Record<string, Record<string, object>>;

export interface Input {
  block: InputBlock;
  blockId: string;
  actionId: string;
  names: string[];
}

export function inputsOf({ blocks }: Pick<View, 'blocks'>): Input[] {
  return blocks.flatMap((block, index) => {
    if (block.type !== 'input') return [];
    const [blockId, actionId] = [blockIdOf(block, index), block.element.action_id ?? 'input'];
    return { block, blockId, actionId, names: [blockId, actionId, block.label.text] };
  });
}

/** Throws where Slack's client would not let the user submit. `search` asks the bot for a menu's options. */
export async function fillForm(
  view: View,
  values: FormValues,
  search: (input: Input, text: string) => Promise<Option[]>,
): Promise<FormState> {
  const inputs = inputsOf(view);
  const unused = Object.keys(values).filter((name) => !inputs.some(({ names }) => names.includes(name)));
  if (unused.length > 0) throw new Error(`The modal has no input named ${unused.join(', ')}`);
  const state: FormState = {};
  for (const input of inputs) {
    const { blockId, actionId, names } = input;
    const key = names.find((name) => Object.hasOwn(values, name));
    const kept = key ? undefined : view.entered?.[blockId]?.[actionId];
    const given = key ? [values[key]!].flat().filter(Boolean) : undefined;
    state[blockId] = { [actionId]: kept ?? (await entryOf(input, given, search)) };
  }
  return state;
}

async function entryOf(
  input: Input,
  given: string[] | undefined,
  search: (input: Input, text: string) => Promise<Option[]>,
): Promise<object> {
  const { element, label, optional } = input.block;
  const { type } = element;
  const required = <T>(value: T | undefined): T | null => {
    if (!value && !optional) throw new Error(`"${label.text}" is required`);
    return value || null;
  };
  const pick = (options: Option[], wanted: string): Option => {
    const option = options.find(({ value, text }) => value === wanted || text.text === wanted);
    if (!option)
      throw new Error(`"${label.text}" has no option ${wanted}, only ${options.map(({ value }) => value).join(', ')}`);
    return option;
  };
  const [first] = given ?? [];
  switch (element.type) {
    case 'datepicker': {
      const date = required(given ? first : element.initial_date);
      if (date && !z.iso.date().safeParse(date).success) throw new Error(`"${label.text}" takes a date, YYYY-MM-DD`);
      return { type, selected_date: date };
    }
    case 'plain_text_input': {
      const value = required(given ? first : element.initial_value);
      const { min_length: min = 0, max_length: max = 3000 } = element;
      if (value && (value.length < min || value.length > max))
        throw new Error(`"${label.text}" takes ${min} to ${max} characters`);
      return { type, value };
    }
    case 'multi_static_select':
      if (!given && element.initial_options) return { type, selected_options: element.initial_options };
      required(first);
      return { type, selected_options: (given ?? []).map((wanted) => pick(element.options, wanted)) };
    default: {
      if (!given || first === element.initial_option?.value)
        return { type, selected_option: required(element.initial_option) };
      const options = element.type === 'static_select' ? element.options : first ? await search(input, first) : [];
      return { type, selected_option: required(first && pick(options, first)) };
    }
  }
}
