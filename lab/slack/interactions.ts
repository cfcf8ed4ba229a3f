import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { menuOptions, type Option } from './block-kit.js';
import type { AckBody, Courier, PayloadKind } from './courier.js';
import { fillForm, type FormValues, inputsOf } from './form.js';
import { placedButtons } from './reading.js';
import { parseOrRefuse, Refusal } from './refusal.js';
import type { State } from './state.js';
import type { Message } from './timeline.js';
import type { View } from './views.js';
import { wireMessage, wireView } from './wire.js';
import { ids } from './workspace.js';

export interface Delivered {
  ackMs: number;
  /** Undefined for an empty acknowledgement. */
  body: AckBody;
  /** Sends the identical payload again. */
  redeliver(): Promise<Delivered>;
}

export interface Actor {
  user?: string;
  /** Defaults to the user's own team. */
  team?: string;
}

const COMMAND = '/kedge';
const installation = { api_app_id: ids.app, team: { id: ids.team, domain: 'lab' }, is_enterprise_install: false };
const submissionAnswer = z.discriminatedUnion('response_action', [
  z.strictObject({ response_action: z.literal('errors'), errors: z.record(z.string(), z.string().min(1)) }),
  z.strictObject({ response_action: z.enum(['update', 'push']), view: z.unknown() }),
  z.strictObject({ response_action: z.literal('clear') }),
]);

/** What a person does in Slack. Each resolves once the bot has acknowledged it. */
export class Interactions {
  constructor(
    protected readonly state: State,
    protected readonly courier: Courier,
  ) {}

  /** `line` may leave out the leading `/kedge`. The rest reaches the bot as it is. */
  async command(line: string, options: Actor & { channel?: string } = {}): Promise<Delivered> {
    const { grants, timeline, workspace } = this.state;
    const { channel = ids.ops } = options;
    const user = this.#user(options);
    const text = line.replace(new RegExp(`^${COMMAND}(\\s+|$)`), '');
    const origin = { user: user.id, channel };
    this.state.commands.push({ ...origin, ts: timeline.nextTs(), line: `${COMMAND} ${text}`.trim() });
    const payload = {
      command: COMMAND,
      text,
      api_app_id: ids.app,
      team_id: user.team_id,
      team_domain: 'lab',
      is_enterprise_install: 'false',
      channel_id: channel,
      channel_name: workspace.channels.get(channel)?.name ?? 'privategroup',
      user_id: user.id,
      user_name: user.name,
      response_url: grants.issueResponseUrl(origin),
      trigger_id: grants.issueTrigger(user.id),
    };
    return this.#deliver('slash_commands', payload, (body) => {
      if (body && ('text' in body || 'blocks' in body)) grants.respond(origin, body);
    });
  }

  /** Presses a button of the version given, even if the bot has since replaced it. `nth` counts from 0. */
  async click(
    surface: Message | View,
    label: string | RegExp,
    options: Actor & { nth?: number } = {},
  ): Promise<Delivered> {
    const owner = 'ts' in surface ? surface.ephemeralTo : surface.user;
    const user = this.#user({ ...options, user: options.user ?? owner });
    if (owner && owner !== user.id) throw new Error(`Only ${owner} can see this button`);
    const buttons = placedButtons(surface);
    const matches = (text: string): boolean => (typeof label === 'string' ? text === label : text.search(label) >= 0);
    const placed = buttons.filter(({ button }) => matches(button.text.text))[options.nth ?? 0];
    if (!placed) {
      const labels = JSON.stringify(buttons.map(({ button }) => button.text.text));
      throw new Error(`No button "${String(label)}"${options.nth ? ` at ${options.nth}` : ''} among ${labels}`);
    }
    const { type, text, value, style, action_id = `button${buttons.indexOf(placed)}` } = placed.button;
    const action = {
      type,
      text,
      value,
      style,
      action_id,
      block_id: placed.blockId,
      action_ts: this.state.timeline.nextTs(),
    };
    return this.#deliver('interactive', {
      type: 'block_actions',
      ...installation,
      user,
      trigger_id: this.state.grants.issueTrigger(user.id),
      actions: [action],
      ...('ts' in surface
        ? this.#messageContainer(surface, user.id)
        : { container: { type: 'view', view_id: surface.id }, view: wireView(surface) }),
    });
  }

  async submit(view: View, values: FormValues, options: Actor = {}): Promise<Delivered> {
    const user = this.#user({ ...options, user: options.user ?? view.user });
    const entered = await fillForm(view, values, ({ blockId }, text) => this.search(view, blockId, text, options));
    const open = this.state.views.modals.find(({ id }) => id === view.id);
    if (open) Object.assign(open, { entered, errors: undefined });
    const payload = {
      type: 'view_submission',
      ...installation,
      user,
      trigger_id: this.state.grants.issueTrigger(user.id),
      view: wireView(view, entered),
      response_urls: [],
    };
    return this.#deliver('interactive', payload, (body) => this.#answerSubmission(view, body));
  }

  /** Types into a menu that the bot fills, and gives its options. */
  async search(view: View, name: string, value: string, options: Actor = {}): Promise<Option[]> {
    const input = inputsOf(view).find(({ names }) => names.includes(name));
    if (input?.block.element.type !== 'external_select')
      throw new Error(`The modal has no menu named ${name} that the bot fills`);
    if (value.length < (input.block.element.min_query_length ?? 3)) return [];
    let found: Option[] = [];
    const payload = {
      type: 'block_suggestion',
      ...installation,
      user: this.#user({ ...options, user: options.user ?? view.user }),
      container: { type: 'view', view_id: view.id },
      action_id: input.actionId,
      block_id: input.blockId,
      value,
      view: wireView(view),
    };
    await this.#deliver(
      'interactive',
      payload,
      (body) => (found = parseOrRefuse(menuOptions, body?.options, 'invalid_options')),
    );
    return found;
  }

  /** Posts as another app would, such as a pipeline. `extra` is more of the message, such as its attachments. */
  postForeign(
    text: string,
    { channel = ids.ops, ...extra }: { channel?: string } & Record<string, unknown> = {},
  ): Message {
    return Object.assign(this.state.timeline.post({ channel }, { text, blocks: [] }), { foreign: true, extra });
  }

  /** Chooses a shortcut in a message's menu. Its payload holds the message, whatever the bot's scopes. */
  async shortcut(message: Message, callback: string = 'explain', options: Actor = {}): Promise<Delivered> {
    const { grants, workspace, timeline } = this.state;
    const user = this.#user(options);
    const { channel } = message;
    return this.#deliver('interactive', {
      type: 'message_action',
      ...installation,
      callback_id: callback,
      user,
      channel: { id: channel, name: workspace.channels.get(channel)?.name },
      action_ts: timeline.nextTs(),
      message_ts: message.ts,
      message: { ...wireMessage(message), ...message.extra },
      trigger_id: grants.issueTrigger(user.id),
      response_url: grants.issueResponseUrl({ user: user.id, channel }),
    });
  }

  async openHome(user: string = ids.requester): Promise<Delivered> {
    const event_ts = this.state.timeline.nextTs();
    return this.#deliver('events_api', {
      type: 'event_callback',
      api_app_id: ids.app,
      team_id: ids.team,
      event_id: `Ev${randomUUID()}`,
      event_time: Math.floor(Number(event_ts)),
      authorizations: [{ team_id: ids.team, user_id: ids.botUser, is_bot: true, is_enterprise_install: false }],
      event: { type: 'app_home_opened', user, channel: `D${user.slice(1)}`, tab: 'home', event_ts },
    });
  }

  #user({ user: id = ids.requester, team }: Actor): { id: string; name: string; username: string; team_id: string } {
    const { name = id, team_id = ids.team } = this.state.workspace.users.get(id) ?? {};
    return { id, name, username: name, team_id: team ?? team_id };
  }

  /** Slack never sends an ephemeral message back to the app. */
  #messageContainer(message: Message, user: string): object {
    const { channel, ts, threadTs, ephemeralTo } = message;
    const source = this.state.timeline.messages.find((each) => each.ts === ts);
    return {
      container: {
        type: 'message',
        message_ts: ts,
        thread_ts: threadTs,
        channel_id: channel,
        is_ephemeral: !!ephemeralTo,
      },
      channel: { id: channel, name: this.state.workspace.channels.get(channel)?.name },
      message: ephemeralTo ? undefined : wireMessage(message),
      response_url: this.state.grants.issueResponseUrl({ user, channel, source }),
    };
  }

  #answerSubmission(view: View, body: AckBody): void {
    const { views } = this.state;
    const answer = parseOrRefuse(submissionAnswer.optional(), body, 'invalid_response_action');
    switch (answer?.response_action) {
      case undefined:
        return views.close(view.id);
      case 'clear':
        return views.modals.filter((modal) => modal.user === view.user).forEach((modal) => views.close(modal.id));
      case 'update':
        return void views.update(view.id, answer.view);
      case 'push':
        return void views.open(view.user, answer.view);
      case 'errors': {
        const inputs = inputsOf(view).map(({ blockId }) => blockId);
        const stray = Object.keys(answer.errors).find((id) => !inputs.includes(id));
        if (stray) throw new Refusal('invalid_response_action', `the modal has no input block ${stray}`);
        view.errors = answer.errors;
      }
    }
  }

  async #deliver(
    kind: PayloadKind,
    payload: object,
    show?: (body: AckBody) => void,
    attempt: number = 0,
  ): Promise<Delivered> {
    const start = performance.now();
    const body = await this.courier.deliver(kind, payload, attempt);
    const ackMs = performance.now() - start;
    try {
      show?.(body);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.state.reject('ack', error);
    }
    return { ackMs, body, redeliver: () => this.#deliver(kind, payload, show, attempt + 1) };
  }
}
