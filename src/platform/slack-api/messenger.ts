import type { webApi } from '@slack/bolt';
import { attempt, KedgeError } from '../../base/errors.js';
import { renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { fitView } from '../../model/view/fit.js';
import { renderTerminal } from '../../model/view/terminal.js';
import { type Block, note, type SuggestedCommand } from '../../model/view/view.js';
import { SLACK_DEADLINE_MS } from './api.js';
import type { ButtonStore } from './button-store.js';

export interface Destination {
  channel: string;
  thread?: string;
}

/** Where an interaction came from, and so where its answer goes. */
export interface Interaction {
  user: string;
  team: string | undefined;
  /** Undefined in the App Home. */
  channel: string | undefined;
  responseUrl?: string;
}

export interface TextFile {
  name: string;
  content: string;
}

export function fileOf(view: readonly Block[], name: string): TextFile {
  return { name: `${name}.txt`, content: renderTerminal(view, { program: ['/kedge'] }) };
}

/** Puts views into Slack, within its limits. */
export class Messenger {
  constructor(
    readonly client: webApi.WebClient,
    private readonly buttons: ButtonStore,
  ) {}

  /** What does not fit goes into the thread as a file: the one given, or the view under that name. It gives the message's `ts`. */
  async post(place: Destination, view: readonly Block[], file: TextFile | string = 'kedge'): Promise<string> {
    const { shown, cut } = fitView(view);
    const ts = await this.send(
      place,
      await this.render(cut ? [...shown, note('This is the start. All of it is in the file in the thread.')] : shown),
    );
    if (cut)
      await this.upload(
        { channel: place.channel, thread: place.thread ?? ts },
        typeof file === 'string' ? fileOf(view, file) : file,
      );
    return ts;
  }

  async send({ channel, thread }: Destination, content: SlackContent): Promise<string> {
    const { ts } = await this.client.chat.postMessage({
      channel,
      thread_ts: thread,
      ...content,
      unfurl_links: false,
      unfurl_media: false,
    });
    return ts!;
  }

  async upload({ channel, thread }: Required<Destination>, { name, content }: TextFile): Promise<void> {
    await this.client.files.uploadV2({ channel_id: channel, thread_ts: thread, filename: name, content });
  }

  /** For this person alone. A response URL reaches them even where the bot is no member. */
  async postEphemeral({ user, channel, responseUrl }: Interaction, view: readonly Block[]): Promise<void> {
    const { shown, cut } = fitView(view);
    const rest = note('This is the start. Invite Kedge to the channel to get all of it as a file.');
    const content = await this.render(cut ? [...shown, rest] : shown);
    if (!responseUrl) return void (channel && (await this.client.chat.postEphemeral({ channel, user, ...content })));
    const response = await fetch(responseUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ response_type: 'ephemeral', replace_original: false, ...content }),
      signal: AbortSignal.timeout(SLACK_DEADLINE_MS),
    });
    if (!response.ok) throw new Error(`Slack answered ${response.status} to a reply`);
  }

  /** Takes a view that fits. With Redis down, its buttons are shown as commands. */
  async render(view: readonly Block[]): Promise<SlackContent> {
    return renderBlockKit(view, await this.keepButtons(view));
  }

  /** Gives each offer the id that its button carries. With Redis down, none gets one. */
  async keepButtons(view: readonly Block[]): Promise<Map<SuggestedCommand, string>> {
    const offers = view.flatMap((block) => (block.kind === 'offers' ? block.offers : []));
    const kept = await attempt(
      Promise.all(
        offers.map(async (offer): Promise<[SuggestedCommand, string]> => [offer, await this.buttons.keep(offer)]),
      ),
    );
    return new Map(kept instanceof KedgeError ? [] : kept);
  }
}
