import { createHmac, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { WebSocket } from 'ws';
import type { State } from './state.js';
import { credentials, ids } from './workspace.js';

export type PayloadKind = 'slash_commands' | 'interactive' | 'events_api';
export type AckBody = Record<string, unknown> | undefined;

/** Bolt drops a socket that stays without a ping for 30 s. */
const PING_INTERVAL_MS = 10_000;

/** Carries a payload to the bot, over a socket or as a signed request, and brings back its acknowledgement. */
export class Courier {
  /** The bot's port in HTTP mode. */
  httpPort: number | undefined;
  readonly #sockets = new Set<WebSocket>();
  readonly #acks = new EventEmitter().setMaxListeners(0);
  #sent = 0;

  constructor(private readonly state: State) {}

  get connections(): number {
    return this.#openSockets().length;
  }

  accept(socket: WebSocket): void {
    const pings = setInterval(() => socket.ping(), PING_INTERVAL_MS);
    this.#sockets.add(socket);
    socket.on('error', () => socket.terminate());
    socket.on('close', () => {
      clearInterval(pings);
      this.#sockets.delete(socket);
    });
    socket.on('message', (data: Buffer) => {
      const ack = JSON.parse(this.#record(data.toString())) as { envelope_id: string; payload?: AckBody };
      this.#acks.emit(ack.envelope_id, ack.payload);
    });
    socket.send(
      JSON.stringify({ type: 'hello', num_connections: this.connections, connection_info: { app_id: ids.app } }),
    );
  }

  askToReconnect(): void {
    for (const socket of this.#openSockets()) {
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
      socket.close();
    }
  }

  hangUp(): void {
    for (const socket of this.#sockets) {
      socket.close();
      // A frozen bot never finishes the closing handshake.
      setTimeout(() => socket.terminate(), 1000).unref();
    }
  }

  async deliver(kind: PayloadKind, payload: object, attempt: number): Promise<AckBody> {
    const { ackMs } = this.state.deadlines;
    const signal = AbortSignal.timeout(ackMs);
    try {
      const body = await (this.httpPort
        ? this.#post(kind, payload, attempt, signal)
        : this.#send(kind, payload, attempt, signal));
      return body && Object.keys(body).length > 0 ? body : undefined;
    } catch (cause) {
      throw signal.aborted ? new Error(`The bot did not acknowledge within ${ackMs} ms`, { cause }) : cause;
    }
  }

  /** Sockets take turns, so a test with two bots reaches both. */
  async #send(type: PayloadKind, payload: object, attempt: number, signal: AbortSignal): Promise<AckBody> {
    const sockets = this.#openSockets();
    const socket = sockets[this.#sent++ % sockets.length];
    if (!socket) throw new Error('No bot is connected to the stand-in');
    const id = randomUUID();
    const envelope = { envelope_id: id, type, payload, accepts_response_payload: type !== 'events_api' };
    socket.send(JSON.stringify({ ...envelope, retry_attempt: attempt }));
    const [body] = await once(this.#acks, id, { signal });
    return body as AckBody;
  }

  async #post(kind: PayloadKind, payload: object, attempt: number, signal: AbortSignal): Promise<AckBody> {
    const json = JSON.stringify(payload);
    const fields = kind === 'interactive' ? { payload: json } : (payload as Record<string, string>);
    const body = kind === 'events_api' ? json : new URLSearchParams(fields).toString();
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac('sha256', credentials.signingSecret).update(`v0:${timestamp}:${body}`).digest('hex');
    const headers = {
      'content-type': kind === 'events_api' ? 'application/json' : 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${signature}`,
      ...(attempt > 0 && { 'x-slack-retry-num': String(attempt) }),
    };
    const url = `http://127.0.0.1:${this.httpPort}/slack/events`;
    const response = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'error' });
    const text = this.#record(await response.text());
    if (!response.ok) throw new Error(`The bot answered ${response.status} at ${url}`);
    if (text === '') return undefined;
    return response.headers.get('content-type')?.includes('json') ? (JSON.parse(text) as AckBody) : { text };
  }

  #record(raw: string): string {
    this.state.traffic.push({ method: 'ack', raw, body: raw });
    return raw;
  }

  #openSockets(): WebSocket[] {
    return [...this.#sockets].filter((socket) => socket.readyState === socket.OPEN);
  }
}
