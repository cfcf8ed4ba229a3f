import { attempt, KedgeError } from '../../base/errors.js';
import { count, truncate } from '../../base/words.js';
import { renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { fitPages, fitText, fitView, FRAME_CHARACTERS, MESSAGE_CHARACTERS, smallerThan } from '../../model/view/fit.js';
import { renderTerminal } from '../../model/view/terminal.js';
import {
  type Block,
  codeBlock,
  note,
  offersIn,
  paragraph,
  type Span,
  type SuggestedCommand,
} from '../../model/view/view.js';
import type { SlackClient } from './api.js';
import type { ButtonStore } from './button-store.js';
import { describeFailure, isTooLong } from './refusals.js';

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
  /** The `ts` of the message whose button was pressed. */
  message?: string;
}

export interface TextFile {
  name: string;
  content: string;
}

export function fileOf(view: readonly Block[], name: string): TextFile {
  return { name: `${name}.txt`, content: renderTerminal(view, { program: ['/kedge'] }) };
}

/** More of an answer than this would bury its thread. */
const MOST_PIECES = 10;
/** They leave room for the note that follows a page. */
const [PAGE_CHARACTERS, PAGE_BLOCKS] = [MESSAGE_CHARACTERS - FRAME_CHARACTERS - 200, 42];

/** Puts views into Slack, within its limits. */
export class Messenger {
  constructor(
    readonly client: SlackClient,
    private readonly buttons: Pick<ButtonStore, 'keep'>,
  ) {}

  /** What does not fit goes into the thread as a file: the one given, or the view under that name. It gives the message's `ts`. */
  async post(place: Destination, view: readonly Block[], file: TextFile | string = 'kedge'): Promise<string> {
    const { ts, cut } = await this.postStart(place, view);
    const thread = { channel: place.channel, thread: place.thread ?? ts };
    if (cut) await this.attach(thread, typeof file === 'string' ? fileOf(view, file) : file);
    return ts;
  }

  /** As `post`, but lines with buttons go on as replies, since a file would lose the buttons. */
  async postAnswer(place: Destination, view: readonly Block[], file: TextFile | string): Promise<void> {
    const [first = [], ...rest] = view.some(({ kind }) => kind === 'row')
      ? fitPages(view, PAGE_CHARACTERS, PAGE_BLOCKS)
      : [view];
    const ts = await this.post(place, rest.length > 0 ? [...first, note('The rest is in the thread.')] : first, file);
    const replies = [...rest.slice(0, MOST_PIECES - 1), rest.slice(MOST_PIECES - 1).flat()];
    for (const page of replies.filter(({ length }) => length > 0))
      await this.post({ channel: place.channel, thread: place.thread ?? ts }, page, file);
  }

  /** One message, with as much of the view as Slack takes. */
  postStart(place: Destination, view: readonly Block[]): Promise<{ ts: string; cut: boolean }> {
    return this.sendStart(view, (content) => this.send(place, content));
  }

  /** As `postStart`, in place of what a message says now. */
  replaceStart(channel: string, ts: string, view: readonly Block[]): Promise<{ ts: string; cut: boolean }> {
    return this.sendStart(view, (content) => this.client.chat.update({ channel, ts, ...content }).then(() => ts));
  }

  private sendStart(
    view: readonly Block[],
    send: (content: SlackContent) => Promise<string>,
  ): Promise<{ ts: string; cut: boolean }> {
    return shrinking(async (characters) => {
      const { shown, cut } = fitView(view, characters);
      const rest = note('This is the start. All of it is in the file in the thread.');
      return { ts: await send(await this.render(cut ? [...shown, rest] : shown)), cut };
    });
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

  /** Uploads the file, or where Slack will not take it, posts its text. False if that was too long to post whole. */
  async attach(place: Required<Destination>, file: TextFile): Promise<boolean> {
    let refusal: string;
    try {
      await this.upload(place, file);
      return true;
    } catch (error) {
      refusal = describeFailure(error);
    }
    let posted = 0;
    for (let pieces = 0; pieces < MOST_PIECES && posted < file.content.length; pieces++)
      posted = await this.postPiece(place, file, posted, refusal);
    if (posted === file.content.length) return true;
    const left = count(file.content.slice(posted).trimEnd().split('\n').length, 'more line');
    await this.postStart(place, [paragraph(`Not shown: ${left}. Ask for less, or run the command in a terminal.`)]);
    return false;
  }

  /** Posts one message of a file's text, from character `from`. It gives where the next one starts. */
  postPiece(place: Required<Destination>, { name, content }: TextFile, from: number, why?: string): Promise<number> {
    return shrinking(async (characters) => {
      const piece = fitText(content.slice(from), characters);
      const line = content.slice(0, from).split('\n').length;
      const title =
        from === 0 && why
          ? `Slack did not take the file ${name} (${truncate(why, 60)}), so here is its text.`
          : `${name}, from line ${line}`;
      await this.send(place, renderBlockKit([paragraph(title), codeBlock(piece.replace(/(?<=[^])\n$/, ''))]));
      return from + piece.length;
    });
  }

  /** For this person alone. A response URL reaches them even where the bot is no member. */
  postEphemeral({ user, channel, responseUrl }: Interaction, view: readonly Block[]): Promise<void> {
    return shrinking(async (characters) => {
      const { shown, cut } = fitView(view, characters);
      const rest = note('This is the start. For all of it, ask in a channel where Kedge can post.');
      const content = await this.render(cut ? [...shown, rest] : shown);
      if (responseUrl)
        await this.client.respond(responseUrl, { response_type: 'ephemeral', replace_original: false, ...content });
      else if (channel) await this.client.chat.postEphemeral({ channel, user, ...content });
    });
  }

  /** The channel of a message, and a link to the message where Slack gives one. */
  async pointTo({ channel, ts }: { channel: string; ts?: string }): Promise<Span[]> {
    const found = ts && (await this.client.chat.getPermalink({ channel, message_ts: ts }).catch(() => undefined));
    return [
      { channel },
      ...(found && found.permalink ? [' (', { link: found.permalink, text: 'open the message' }, ')'] : []),
    ];
  }

  /** Takes a view that fits. With Redis down, its buttons are shown as commands. */
  async render(view: readonly Block[]): Promise<SlackContent> {
    return renderBlockKit(view, await this.keepButtons(view));
  }

  /** Gives each offer the id that its button carries. With Redis down, none gets one. */
  async keepButtons(view: readonly Block[]): Promise<Map<SuggestedCommand, string>> {
    const offers = offersIn(view);
    const kept = await attempt(
      Promise.all(
        offers.map(async (offer): Promise<[SuggestedCommand, string]> => [offer, await this.buttons.keep(offer)]),
      ),
    );
    return new Map(kept instanceof KedgeError ? [] : kept);
  }
}

/** Slack's limit on a message's size is not documented, so one that it refuses is sent again at half the size. */
async function shrinking<T>(
  send: (characters: number) => Promise<T>,
  characters: number = MESSAGE_CHARACTERS,
): Promise<T> {
  try {
    return await send(characters);
  } catch (error) {
    const smaller = isTooLong(error) && smallerThan(characters);
    if (!smaller) throw error;
    return shrinking(send, smaller);
  }
}
