// A loopback stand-in for Slack. Real Bolt talks to it, and it refuses what Slack would refuse.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { waitFor } from '../processes.js';
import { activeMarkup } from './active-markup.js';
import { Courier } from './courier.js';
import { Interactions } from './interactions.js';
import { buttonsOf, type Surface, textOf } from './reading.js';
import { route } from './server.js';
import { State, type Suggestion } from './state.js';
import type { Message } from './timeline.js';
import { credentials } from './workspace.js';

export type { Delivered } from './interactions.js';
export type { Message } from './timeline.js';
export type { View } from './views.js';
export { ids } from './workspace.js';
export { activeMarkup, buttonsOf, textOf };

export interface WaitOptions {
  /** Only what was posted after this message, or once `messages` had this length. */
  after?: Message | number;
  timeoutMs?: number;
}

export async function startSlack({ port = 0 }: { port?: number } = {}): Promise<SlackStandIn> {
  const server = createServer().listen(port, '127.0.0.1');
  // Closing an idle connection can race with the bot's next call on it.
  server.keepAliveTimeout = 0;
  await once(server, 'listening');
  const state = new State(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  return new SlackStandIn(server, state, new Courier(state));
}

export class SlackStandIn extends Interactions {
  readonly url: string;
  readonly socketEnv: { SLACK_API_URL: string; SLACK_BOT_TOKEN: string; SLACK_APP_TOKEN: string; NO_PROXY: string };
  readonly messages: Message[];
  readonly views: State['views'];
  /** Calls refused as Slack would refuse them. Failures that a test asked for are not listed. */
  readonly rejections: State['rejections'];
  readonly traffic: State['traffic'];
  readonly deadlines: State['deadlines'];
  readonly users: State['workspace']['users'];
  readonly groups: State['workspace']['groups'];
  readonly channels: State['workspace']['channels'];
  readonly scopes: State['workspace']['scopes'];
  readonly settings: State['workspace']['settings'];
  readonly limits: State['timeline']['limits'];
  readonly buttonsOf = buttonsOf;
  readonly activeMarkup = activeMarkup;
  readonly textOf = (surface: Surface): string => textOf(surface, this.state.workspace);

  constructor(
    private readonly server: Server,
    state: State,
    courier: Courier,
  ) {
    super(state, courier);
    route(server, state, courier, this);
    ({
      url: this.url,
      views: this.views,
      rejections: this.rejections,
      traffic: this.traffic,
      deadlines: this.deadlines,
    } = state);
    ({ users: this.users, groups: this.groups, channels: this.channels, scopes: this.scopes } = state.workspace);
    this.settings = state.workspace.settings;
    ({ messages: this.messages, limits: this.limits } = state.timeline);
    this.socketEnv = {
      SLACK_API_URL: `${state.url}/api/`,
      SLACK_BOT_TOKEN: credentials.botToken,
      SLACK_APP_TOKEN: credentials.appToken,
      NO_PROXY: '127.0.0.1',
    };
  }

  /** From now on, payloads go to `/slack/events` on this port. */
  httpEnv(port: number): Record<'SLACK_API_URL' | 'SLACK_BOT_TOKEN' | 'SLACK_SIGNING_SECRET' | 'PORT', string> {
    this.courier.httpPort = port;
    const { SLACK_APP_TOKEN, ...shared } = this.socketEnv;
    return { ...shared, SLACK_SIGNING_SECRET: credentials.signingSecret, PORT: String(port) };
  }

  get connections(): number {
    return this.courier.connections;
  }

  /** Commands that the page offers in its side list. */
  get suggestions(): Suggestion[] {
    return this.state.suggestions;
  }

  set suggestions(suggestions: Suggestion[]) {
    this.state.suggestions = suggestions;
  }

  /** What the page can start outside Slack, by the label of its button. */
  get pipelines(): State['pipelines'] {
    return this.state.pipelines;
  }

  /** Whether calls past Slack's rates get 429. */
  get rateLimits(): boolean {
    return this.state.faults.rateLimits;
  }

  set rateLimits(enforced: boolean) {
    this.state.faults.rateLimits = enforced;
  }

  /** While down, every request from the bot loses its connection. Open sockets stay. */
  setDown(down: boolean): void {
    this.state.faults.down = down;
  }

  /** Fails the next call of a method, or of `response_url` or `upload`, with a Slack error code or an HTTP status. */
  failNext(method: string, failure: string | number): void {
    this.state.faults.plan(method, failure);
  }

  /** As `failNext`, for every call until the function that it gives is called. A 429 asks for `retryAfterSeconds`. */
  failAlways(method: string, failure: string | number, retryAfterSeconds: number = 1): () => void {
    const { faults } = this.state;
    faults.lasting.set(method, failure);
    faults.retryAfterSeconds = retryAfterSeconds;
    return () => {
      faults.lasting.delete(method);
      faults.retryAfterSeconds = 1;
    };
  }

  /** The next call of a method takes effect, and is answered with this status all the same. */
  failAfterNext(method: string, status: number = 500): void {
    this.state.faults.lostAnswers.set(method, status);
  }

  callsOf(method: string): number {
    return this.traffic.filter((call) => call.method === method).length;
  }

  /** Tells each socket that it is about to be closed, as Slack does every few hours. */
  askToReconnect(): void {
    this.courier.askToReconnect();
  }

  /** The first message that matches as it now stands. A string or pattern is looked for in `textOf`. */
  async waitForMessage(
    wanted: string | RegExp | ((message: Message) => unknown),
    { after = 0, timeoutMs = 60_000 }: WaitOptions = {},
  ): Promise<Message> {
    const start = typeof after === 'number' ? after : this.messages.findIndex(({ ts }) => ts === after.ts) + 1;
    const matches = (message: Message): unknown => {
      if (typeof wanted === 'function') return wanted(message);
      return typeof wanted === 'string'
        ? this.textOf(message).includes(wanted)
        : this.textOf(message).search(wanted) >= 0;
    };
    const find = (): Message | undefined => this.messages.slice(start).find((each) => !each.deleted && matches(each));
    return waitFor(`a message matching ${String(wanted)}`, find, timeoutMs).catch((error: Error) => {
      throw new Error(`${error.message}\n${this.#transcript(start)}`, { cause: error });
    });
  }

  async stop(): Promise<void> {
    this.courier.hangUp();
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }

  #transcript(start: number): string {
    const posted = this.messages.slice(start).map((message) => {
      const { channel, threadTs, ephemeralTo } = message;
      const place = [channel, threadTs && 'in a thread', ephemeralTo && `only for ${ephemeralTo}`];
      return `--- ${place.filter(Boolean).join(', ')}\n${this.textOf(message)}`;
    });
    const rejected = this.rejections.map(({ method, error, why }) => `${method}: ${error}: ${why}`);
    return [`Posted: ${posted.length}`, ...posted, `Rejected: ${rejected.length}`, ...rejected].join('\n');
  }
}
