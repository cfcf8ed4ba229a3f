import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { Agent, request as requestOverTls } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { type JsonObject, listAt, textAt } from '../src/model/manifest/json.js';
import { storageKeyOf } from '../src/platform/kube/paging.js';
import { kubeconfigText } from './control-plane.js';
import type { Lab } from './lab.js';

export interface ProxiedRequest {
  method: string;
  path: string;
  /** Undefined for discovery, and for what is cluster-scoped or spans namespaces. */
  namespace: string | undefined;
  /** Such as `PATCH services/web`. */
  summary: string;
  /** Counts the real writes in its namespace from 1. Reads and dry runs have none. */
  write: number | undefined;
  isWatch: boolean;
}

/**
 * `hold-before` and `hold-after` keep the request or its answer until `release`; a request that is never
 * released hangs. `lose-answer` lets it land and cuts the connection. A number is answered unforwarded.
 */
export type Effect = 'hold-before' | 'hold-after' | 'lose-answer' | number;

export interface Fault {
  /** The number of a write, or a test of each request. */
  at: number | ((request: ProxiedRequest) => boolean);
  effect: Effect;
  /** Which later requests fail too, until it is healed: repeats of that write, all writes, or all requests. */
  lasts?: 'repeats' | 'writes' | 'requests';
}

interface Answer {
  status: number;
  headers: IncomingMessage['headers'];
  body: Buffer;
}

/**
 * `cut` closes the connection, and `silence` leaves it open and passes nothing on. `expire` closes it, and answers
 * the next watch as a server does that has forgotten its version: with 200, and a 410 as the only event.
 */
export type WatchFault = 'cut' | 'silence' | 'expire';

/** A fault that waits in the proxy. */
export class Trap {
  /** The request that sprang it, once that is held or has failed. */
  sprung: ProxiedRequest | undefined;
  private first: ProxiedRequest | undefined;
  private healed = false;
  private readonly gate = new EventTarget();
  readonly released: Promise<unknown> = once(this.gate, 'open');
  /** The exchanges that it caught. */
  readonly caught: Promise<void>[] = [];

  constructor(
    readonly namespace: string,
    readonly fault: Fault,
  ) {}

  catches(request: ProxiedRequest): boolean {
    const { at, lasts } = this.fault;
    if (this.healed || request.namespace !== this.namespace) return false;
    if (!this.first) {
      if (typeof at === 'number' ? request.write === at : at(request)) this.first = request;
      return this.first !== undefined;
    }
    if (lasts === 'requests') return true;
    return (
      request.write !== undefined &&
      (lasts === 'writes' || (lasts === 'repeats' && request.summary === this.first.summary))
    );
  }

  heal(): void {
    this.healed = true;
  }

  /** Lets what is held go on, even if its sender has given up, and waits until the API server has answered it. */
  async release(): Promise<void> {
    this.heal();
    this.gate.dispatchEvent(new Event('open'));
    await Promise.all(this.caught);
  }
}

/** Plain HTTP on loopback in front of the lab's API server. Faults are per namespace, so tests can share one. */
export class FaultProxy {
  readonly requests: ProxiedRequest[] = [];
  private readonly traps: Trap[] = [];
  private readonly writeCounts = new Map<string | undefined, number>();
  private readonly agent: Agent;
  private nextRound: ((request: ProxiedRequest) => Promise<void>) | undefined;
  private downloads: Map<string, number> | undefined;
  private readonly watches = new Map<ProxiedRequest, { from: IncomingMessage; to: ServerResponse }>();
  private readonly expired = new Set<string>();

  private constructor(
    private readonly lab: Lab,
    private readonly server: Server,
    readonly url: string,
    readonly kubeconfig: string,
  ) {
    this.agent = new Agent({ keepAlive: true, ca: readFileSync(lab.plane.certificateAuthority) });
    server.on('request', (incoming, outgoing) => void this.serve(incoming, outgoing).catch(() => outgoing.destroy()));
  }

  static async start(lab: Lab): Promise<FaultProxy> {
    // Closing an idle connection would be a fault that no test asked for.
    const server = createServer({ keepAliveTimeout: 0 }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const folder = await lab.folder({ kubeconfig: kubeconfigText({ ...lab.plane, server: url }) });
    return new FaultProxy(lab, server, url, join(folder, 'kubeconfig'));
  }

  inject(namespace: string, fault: Fault): Trap {
    const trap = new Trap(namespace, fault);
    this.traps.push(trap);
    return trap;
  }

  /** From now on, counts how often the body of each Helm record is sent, by `namespace/name`. */
  countRecords(): Map<string, number> {
    return (this.downloads = new Map());
  }

  /** From now on, holds requests until none has come for `quietMs`. So each round is one round trip in sequence. */
  answerInRounds(quietMs: number): ProxiedRequest[][] {
    const rounds: ProxiedRequest[][] = [];
    let held: [ProxiedRequest, () => void][] = [];
    const timer = setTimeout(() => {
      if (held.length > 0) rounds.push(held.map(([request]) => request));
      for (const [, release] of held) release();
      held = [];
    }, quietMs);
    this.nextRound = (request) =>
      new Promise((release) => {
        held.push([request, release]);
        timer.refresh();
      });
    return rounds;
  }

  /** Hits the watches that are open in a namespace. */
  breakWatches(namespace: string | undefined, fault: WatchFault): void {
    for (const [request, { from, to }] of this.watches) {
      if (request.namespace !== namespace) continue;
      if (fault === 'expire') this.expired.add(request.path);
      if (fault === 'silence') from.unpipe(to);
      else to.destroy();
    }
  }

  writesIn(namespace: string | undefined): ProxiedRequest[] {
    return this.requests.filter((request) => request.namespace === namespace && request.write !== undefined);
  }

  async stop(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    this.agent.destroy();
    await closed;
  }

  private async serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const body = await buffer(incoming);
    const request = this.note(incoming, body);
    await this.nextRound?.(request);
    const trap = this.traps.find((candidate) => candidate.catches(request));
    const forward = (): Promise<Answer> => this.forward(incoming, body);
    const send = ({ status, headers, body: content }: Answer): void =>
      void outgoing.writeHead(status, headers).end(content);
    if (!trap) return request.isWatch ? this.relayWatch(request, incoming, outgoing) : send(await forward());

    const { effect } = trap.fault;
    const misbehave = async (): Promise<void> => {
      const answer = effect === 'hold-after' || effect === 'lose-answer' ? await forward() : undefined;
      trap.sprung ??= request;
      if (typeof effect === 'number') return send(failure(effect));
      if (effect === 'lose-answer') return void outgoing.destroy();
      await trap.released;
      send(answer ?? (await forward()));
    };
    const exchange = misbehave();
    trap.caught.push(exchange);
    await exchange;
  }

  private note({ method = 'GET', url = '/' }: IncomingMessage, body: Buffer): ProxiedRequest {
    const { pathname: path, searchParams } = new URL(url, this.url);
    const [, namespace, place = path] = /\/namespaces\/([^/]+)\/(.+)/.exec(path) ?? [];
    const name = method === 'POST' ? /"metadata":\{.*?"name":"([^"]+)"/.exec(body.toString())?.[1] : undefined;
    const isWrite = method !== 'GET' && !searchParams.has('dryRun');
    const write = isWrite ? (this.writeCounts.get(namespace) ?? 0) + 1 : undefined;
    if (write) this.writeCounts.set(namespace, write);
    const summary = `${method} ${place}${name ? `/${name}` : ''}`;
    const request = { method, path, namespace, summary, write, isWatch: searchParams.has('watch') };
    this.requests.push(request);
    return request;
  }

  private async relayWatch(request: ProxiedRequest, incoming: IncomingMessage, to: ServerResponse): Promise<void> {
    if (this.expired.delete(request.path))
      return void to.end(`{"type":"ERROR","object":${failure(410).body.toString()}}\n`);
    const from = await this.open(incoming, Buffer.alloc(0));
    to.writeHead(from.statusCode!, from.headers).flushHeaders();
    this.watches.set(request, { from, to });
    to.on('close', () => {
      this.watches.delete(request);
      from.destroy();
    });
    from.on('error', () => to.destroy()).pipe(to);
  }

  private async open({ method, url, headers }: IncomingMessage, body: Buffer): Promise<IncomingMessage> {
    const { server, token } = this.lab.plane;
    const { host, connection, ...rest } = headers;
    // Helm and kubectl send no credentials over plain HTTP.
    const options = { method, agent: this.agent, headers: { authorization: `Bearer ${token}`, ...rest } };
    const upstream = requestOverTls(server + url, options).end(body);
    return ((await once(upstream, 'response')) as [IncomingMessage])[0];
  }

  private async forward(incoming: IncomingMessage, body: Buffer): Promise<Answer> {
    const response = await this.open(incoming, body);
    const answer = { status: response.statusCode!, headers: response.headers, body: await buffer(response) };
    if (this.downloads && incoming.method === 'GET')
      for (const record of recordsIn(answer)) this.downloads.set(record, (this.downloads.get(record) ?? 0) + 1);
    return answer;
  }
}

function recordsIn({ headers, body }: Answer): string[] {
  if (headers['content-type'] !== 'application/json') return [];
  const answer = JSON.parse((headers['content-encoding'] ? gunzipSync(body) : body).toString()) as JsonObject;
  return [answer, ...listAt(answer, 'items')]
    .filter((object) => textAt(object, 'data', 'release'))
    .map((object) => storageKeyOf(object as JsonObject));
}

function failure(code: number): Answer {
  const status = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message: `The lab answered ${code}` };
  return { status: code, headers: { 'content-type': 'application/json' }, body: Buffer.from(JSON.stringify(status)) };
}
