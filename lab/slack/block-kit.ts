// The part of Block Kit that the page can draw, with Slack's limits. Anything else is refused, so it cannot pass unchecked.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';

const text = (max: number): z.ZodString => z.string().min(1).max(max);
const id = text(255).optional();

const plain = z.strictObject({ type: z.literal('plain_text'), text: text(3000), emoji: z.boolean().optional() });
const mrkdwn = z.strictObject({ type: z.literal('mrkdwn'), text: text(3000), verbatim: z.boolean().optional() });
const textObject = z.discriminatedUnion('type', [plain, mrkdwn]);
const plainUpTo = (max: number): typeof plain => plain.extend({ text: text(max) });
const textUpTo = (max: number): typeof textObject =>
  z.discriminatedUnion('type', [plainUpTo(max), mrkdwn.extend({ text: text(max) })]);

const buttonStyle = z.enum(['primary', 'danger']).optional();
const button = z.strictObject({
  type: z.literal('button'),
  text: plainUpTo(75),
  action_id: id,
  value: text(2000).optional(),
  url: z.url().max(3000).optional(),
  style: buttonStyle,
  accessibility_label: text(75).optional(),
  confirm: z
    .strictObject({
      title: plainUpTo(100),
      text: textUpTo(300),
      confirm: plainUpTo(30),
      deny: plainUpTo(30),
      style: buttonStyle,
    })
    .optional(),
});

const option = z.strictObject({ text: plainUpTo(75), value: text(150), description: plainUpTo(75).optional() });
export const menuOptions = z
  .array(option)
  .max(100)
  .refine((options) => areDistinct(options.map(({ value }) => value)), 'two options have the same value');
const staticOptions = menuOptions.refine((options) => options.length > 0, 'a menu needs an option');

const field = { action_id: id, placeholder: plainUpTo(150).optional(), focus_on_load: z.boolean().optional() };
const inputElement = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('plain_text_input'),
    ...field,
    initial_value: z.string().max(3000).optional(),
    multiline: z.boolean().optional(),
    min_length: z.int().min(0).max(3000).optional(),
    max_length: z.int().min(1).max(3000).optional(),
  }),
  z.strictObject({ type: z.literal('datepicker'), ...field, initial_date: z.iso.date().optional() }),
  z
    .strictObject({
      type: z.literal('static_select'),
      ...field,
      options: staticOptions,
      initial_option: option.optional(),
    })
    .refine(
      ({ options, initial_option }) =>
        !initial_option || options.some((each) => isDeepStrictEqual(each, initial_option)),
      'initial_option must be one of the options',
    ),
  z.strictObject({
    type: z.literal('multi_static_select'),
    ...field,
    options: staticOptions,
    initial_options: staticOptions.optional(),
  }),
  z.strictObject({
    type: z.literal('external_select'),
    ...field,
    initial_option: option.optional(),
    min_query_length: z.int().min(0).optional(),
  }),
]);

const flag = z.boolean().optional();
const mentionStyle = z.strictObject({ bold: flag, italic: flag, strike: flag });
const textStyle = mentionStyle.extend({ code: flag }).optional();
const style = mentionStyle.optional();
const run = z.strictObject({ type: z.literal('text'), text: z.string().min(1), style: textStyle });
const link = z.strictObject({
  type: z.literal('link'),
  url: text(3000),
  text: z.string().optional(),
  style: textStyle,
});
const inline = z.discriminatedUnion('type', [
  run,
  link,
  z.strictObject({ type: z.literal('user'), user_id: z.string().regex(/^[UW][A-Z0-9]+$/), style }),
  z.strictObject({ type: z.literal('channel'), channel_id: z.string().regex(/^[CGD][A-Z0-9]+$/), style }),
  z.strictObject({ type: z.literal('usergroup'), usergroup_id: z.string().regex(/^S[A-Z0-9]+$/), style }),
  z.strictObject({ type: z.literal('broadcast'), range: z.enum(['here', 'channel', 'everyone']), style }),
  z.strictObject({ type: z.literal('emoji'), name: text(100), unicode: z.string().optional() }),
  z.strictObject({ type: z.literal('date'), timestamp: z.int(), format: text(3000), fallback: text(3000), style }),
]);

const border = z.literal([0, 1]).optional();
const richSection = z.strictObject({ type: z.literal('rich_text_section'), elements: z.array(inline).min(1) });
const richPart = z.discriminatedUnion('type', [
  richSection,
  z.strictObject({ type: z.literal('rich_text_quote'), elements: z.array(inline).min(1), border }),
  z.strictObject({
    type: z.literal('rich_text_preformatted'),
    elements: z.array(z.discriminatedUnion('type', [run, link])).min(1),
    border,
  }),
  z.strictObject({
    type: z.literal('rich_text_list'),
    style: z.enum(['bullet', 'ordered']),
    elements: z.array(richSection).min(1),
    indent: z.int().min(0).max(8).optional(),
    offset: z.int().min(0).optional(),
    border,
  }),
]);

const block = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('header'), block_id: id, text: plainUpTo(150) }),
  z.strictObject({ type: z.literal('divider'), block_id: id }),
  z.strictObject({ type: z.literal('context'), block_id: id, elements: z.array(textObject).min(1).max(10) }),
  z.strictObject({ type: z.literal('rich_text'), block_id: id, elements: z.array(richPart).min(1) }),
  z
    .strictObject({
      type: z.literal('section'),
      block_id: id,
      text: textObject.optional(),
      fields: z.array(textUpTo(2000)).min(1).max(10).optional(),
      accessory: button.optional(),
      expand: flag,
    })
    .refine((section) => section.text ?? section.fields, 'a section needs text or fields'),
  z.strictObject({
    type: z.literal('actions'),
    block_id: id,
    elements: z
      .array(button)
      .min(1)
      .max(25)
      .refine((buttons) => areDistinct(buttons.map((each) => each.action_id)), 'action_id already exists'),
  }),
  z.strictObject({
    type: z.literal('input'),
    block_id: id,
    label: plainUpTo(2000),
    hint: plainUpTo(2000).optional(),
    optional: flag,
    element: inputElement,
  }),
]);

export type Block = z.infer<typeof block>;
export type Button = z.infer<typeof button>;
export type InputBlock = Extract<Block, { type: 'input' }>;
export type Option = z.infer<typeof option>;
export type Inline = z.infer<typeof inline>;
export type RichPart = z.infer<typeof richPart>;
export type TextObject = z.infer<typeof textObject>;

const blocksUpTo = (max: number): z.ZodType<Block[]> =>
  z
    .array(block)
    .max(max)
    .refine((blocks) => areDistinct(blocks.map((each) => each.block_id)), 'block_id already exists');

export const messageBlocks = blocksUpTo(50);

const view = {
  blocks: blocksUpTo(100),
  callback_id: id,
  external_id: id,
  private_metadata: z.string().max(3000).optional(),
};

export const homeView = z.strictObject({ type: z.literal('home'), ...view });

export const modalView = z
  .strictObject({
    type: z.literal('modal'),
    ...view,
    title: plainUpTo(24),
    submit: plainUpTo(24).optional(),
    close: plainUpTo(24).optional(),
    clear_on_close: flag,
    notify_on_close: flag,
  })
  .refine(
    (modal) => modal.submit ?? modal.blocks.every((each) => each.type !== 'input'),
    'a modal with an input block needs submit',
  );

export type ViewDefinition = z.infer<typeof homeView> | z.infer<typeof modalView>;

/** Slack makes up the ids that an app leaves out. */
export const blockIdOf = (each: Block, index: number): string => each.block_id ?? `block${index}`;

function areDistinct(values: readonly (string | undefined)[]): boolean {
  const given = values.filter((value) => value !== undefined);
  return new Set(given).size === given.length;
}
