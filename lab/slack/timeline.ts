import { z } from 'zod';
import { type Block, messageBlocks } from './block-kit.js';
import { parseOrRefuse, Refusal } from './refusal.js';

export interface UploadedFile {
  id: string;
  name: string;
  title: string;
  content: string;
}

export interface Content {
  text: string;
  blocks: Block[];
  metadata?: { event_type: string; event_payload: Record<string, unknown> };
  /** Slack's `parse` and `link_names`, which decide what it makes live in `text`. */
  parse?: string;
  linkNames?: boolean;
}

export interface Place {
  channel: string;
  threadTs?: string;
  /** Set when only this user sees the message. */
  ephemeralTo?: string;
}

/** Changes in place when the bot edits it. `{ ...message }` is a copy that stays as it was. */
export interface Message extends Content, Place {
  ts: string;
  files: UploadedFile[];
  /** Earlier versions, oldest first. */
  edits: Message[];
  deleted?: boolean;
  /** Another app or user has posted it, as far as an edit is concerned. */
  foreign?: boolean;
  /** What a foreign message has besides its text. */
  extra?: object;
}

const contentArguments = z.object({
  text: z.string().default(''),
  blocks: z.unknown().default([]),
  metadata: z.unknown().optional(),
  parse: z.enum(['none', 'full']).optional(),
  link_names: z.union([z.boolean(), z.stringbool()]).optional(),
  attachments: z.never('the stand-in has no legacy attachments').optional(),
});
const metadata = z.strictObject({ event_type: z.string().min(1), event_payload: z.record(z.string(), z.unknown()) });

/** Checks a message as it comes in a Web API call, a `response_url` post or an acknowledgement. */
export function parseContent(body: unknown, maxText: number = 40_000): Content {
  const given = parseOrRefuse(contentArguments, body, 'invalid_arguments');
  const blocks = parseOrRefuse(messageBlocks, given.blocks, 'invalid_blocks');
  if (given.text === '' && blocks.length === 0) throw new Refusal('no_text', 'the message has neither text nor blocks');
  if (given.text.length > maxText) {
    throw new Refusal('msg_too_long', `text has ${given.text.length} characters; the limit is ${maxText}`);
  }
  return {
    text: given.text,
    blocks,
    metadata: parseOrRefuse(metadata.optional(), given.metadata, 'invalid_metadata_format'),
    parse: given.parse,
    linkNames: given.link_names,
  };
}

/** Everything the bot has posted, in every channel. */
export class Timeline {
  readonly messages: Message[] = [];
  /** Slack does not document it, nor whether text or JSON counts. This is the strictest reading of the reports. */
  readonly limits = { messageCharacters: 11_000 };
  #lastMicroseconds = 0;

  /** Unique and rising, even within one millisecond. */
  nextTs(): string {
    this.#lastMicroseconds = Math.max(this.#lastMicroseconds + 1, Date.now() * 1000);
    return String(this.#lastMicroseconds).replace(/\d{6}$/, '.$&');
  }

  post(place: Place, content: Content, files: UploadedFile[] = []): Message {
    this.#checkSize(content);
    // A reply to a reply joins the parent's thread.
    const parent = place.threadTs ? this.find(place.channel, place.threadTs, 'thread_not_found') : undefined;
    const threadTs = parent && (parent.threadTs ?? parent.ts);
    const message = { ...place, threadTs, ts: this.nextTs(), ...content, files, edits: [] };
    this.messages.push(message);
    return message;
  }

  edit(message: Message, content: Content): void {
    this.#checkSize(content);
    const edits = [...message.edits, { ...message, edits: [] }];
    Object.assign(message, content, { metadata: content.metadata ?? message.metadata, edits });
  }

  /** What the Web API can reach, which leaves out ephemeral messages. */
  history(channel: string): Message[] {
    return this.messages.filter((message) => message.channel === channel && !message.ephemeralTo && !message.deleted);
  }

  find(channel: string, ts: string, codeIfMissing: string): Message {
    const found = this.history(channel).find((message) => message.ts === ts);
    if (!found) throw new Refusal(codeIfMissing, `${channel} has no lasting message ${ts}`);
    return found;
  }

  #checkSize({ text, blocks }: Content): void {
    const size = JSON.stringify({ text, blocks }).length;
    if (blocks.length > 0 && size > this.limits.messageCharacters)
      throw new Refusal('msg_blocks_too_long', `the message has ${size} characters of JSON`);
  }
}
