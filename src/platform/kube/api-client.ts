import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type ErrorCode, hasCode, KedgeError, messageOf } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import { limits } from '../../base/limits.js';
import { truncate } from '../../base/words.js';
import { type Json, type JsonObject, textAt } from '../../model/manifest/json.js';
import { createAgent } from './agent.js';
import { type Credential, Credentials } from './credentials.js';
import type { KubeContext } from './kubeconfig.js';
import { type Body, decodeBody, readBody, readLines } from './read-body.js';

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** A failure is not worth a second try. */
  once?: boolean;
  signal?: AbortSignal;
  /** A larger answer is broken off, and fails with the code `limit`. */
  mostBytes?: number;
  /** Called with each Warning header of a successful answer. */
  onWarning?: (text: string) => void;
}

/** The API server's answer was an error. `details` is its Status object. */
export class ApiError extends KedgeError {
  constructor(
    readonly status: number,
    readonly details: Json,
    message: string,
    hint?: string,
  ) {
    super(codeFor(status), message, { hint });
  }
}

/** The cluster gave no answer at all, not even an error. */
export function isUnanswered(error: unknown): error is KedgeError {
  return hasCode(error, 'unreachable') && !(error instanceof ApiError);
}

interface Prepared {
  url: URL;
  options: https.RequestOptions;
  body: Buffer | undefined;
  credential: Credential;
}

interface Answer {
  status: number;
  retryAfterMs: number;
  warnings: string[];
  body: Body;
  credential: Credential;
}

const ATTEMPTS = 4;
const LONGEST_BACKOFF_MS = 5000;
const CONNECTIONS = 16;

/** Raw JSON over kept-alive connections: the library's typed models drop fields that they do not know. */
export class ApiClient {
  private readonly credentials: Credentials;
  private readonly slots = pLimit(CONNECTIONS);
  private agent: Promise<http.Agent> | undefined;

  constructor(
    readonly context: KubeContext,
    /** How long the server may be silent. An answer that keeps coming may take any time. */
    readonly deadlineMs: number,
  ) {
    this.credentials = new Credentials(context, deadlineMs);
  }

  /**
   * Reads and dry runs are retried. A real write is retried only when the server turned it away
   * unread (401, 429). After any other failure it may have landed: the caller must look.
   */
  async request(request: ApiRequest): Promise<JsonObject> {
    return this.parse(await this.text(request));
  }

  /** The answer as it came. */
  async text(request: ApiRequest): Promise<string> {
    const repeatable = !request.once && ((request.method ?? 'GET') === 'GET' || request.query?.dryRun !== undefined);
    let renewed = false;
    for (let attempt = 1; ; attempt++) {
      // Waiting here first lets all requests share one login, and so one failure of it.
      await this.credentials.get();
      const answer = await this.slots(() => this.send(request)).catch((error: unknown) => {
        if (error instanceof KedgeError) throw error;
        // The server may close a kept-alive connection just as it is reused.
        const reset = ['ECONNRESET', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
        if (repeatable && reset && attempt < ATTEMPTS) return undefined;
        throw this.unreachable(error);
      });
      if (!answer) continue;
      if (answer.status < 300) {
        for (const text of answer.warnings.flatMap(warningTexts)) request.onWarning?.(text);
        await yieldToEventLoop();
        return this.decode(answer.body);
      }
      if (answer.status === 401 && !renewed) {
        this.credentials.discard(answer.credential);
        renewed = true;
      } else if (attempt < ATTEMPTS && (answer.status === 429 || (answer.status >= 500 && repeatable))) {
        await sleep(Math.min(LONGEST_BACKOFF_MS, answer.retryAfterMs || 100 * 2 ** attempt), undefined, {
          signal: request.signal,
        }).catch((error: unknown) => {
          throw this.unreachable(error);
        });
      } else throw this.toError(answer);
    }
  }

  /**
   * Opens an answer that goes on, and gives its lines as they come. It takes none of the slots, which it would hold for
   * long. Only a 401 is retried. An answer that has not ended after `withinMs` fails: its connection is dead.
   */
  async lines(request: ApiRequest, withinMs: number, renewed: boolean = false): Promise<AsyncGenerator<string>> {
    const { url, options, credential } = await this.prepare(request, 'identity');
    const outgoing = (url.protocol === 'http:' ? http : https).request(url, options);
    let silence: Error | undefined;
    const fail = (error: unknown): never => {
      outgoing.destroy();
      throw error instanceof KedgeError ? error : this.unreachable(silence ?? error);
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const timer = setTimeout(() => {
        reject((silence = new Error(`no answer within ${withinMs / 1000} s`)));
        outgoing.destroy();
      }, withinMs).unref();
      outgoing.on('close', () => clearTimeout(timer));
      rejectProxyRefusal(outgoing, reject);
      outgoing.on('response', resolve).on('error', reject).end();
    }).catch(fail);
    if (response.statusCode === 200) return readLines(response, limits.answerBytes, fail);

    const body = await readBody(response, limits.answerBytes).catch(fail);
    if (response.statusCode !== 401 || renewed) throw this.toError({ status: response.statusCode!, body });
    this.credentials.discard(credential);
    return this.lines(request, withinMs, true);
  }

  private async prepare(request: ApiRequest, encoding: 'gzip' | 'identity'): Promise<Prepared> {
    // A credential can expire while a request waits for its turn.
    const credential = await this.credentials.get();
    const { tls, headers } = credential;
    const url = new URL(this.context.cluster.server + request.path);
    for (const [key, value] of Object.entries(request.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, String(value));
    }
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const options: https.RequestOptions = {
      ...tls,
      method: request.method,
      agent: await (this.agent ??= createAgent(this.context, this.deadlineMs)),
      signal: request.signal,
      headers: {
        ...headers,
        'user-agent': 'kedge',
        accept: request.accept ?? 'application/json',
        'accept-encoding': encoding,
        ...(body && { 'content-type': request.contentType ?? 'application/json', 'content-length': body.length }),
      },
    };
    return { url, options, body, credential };
  }

  private async send(request: ApiRequest): Promise<Answer> {
    const { url, options, body, credential } = await this.prepare(request, 'gzip');
    let silence: NodeJS.Timeout | undefined;
    return new Promise<Answer>((resolve, reject) => {
      const giveUp = (error: Error): void => {
        reject(error);
        outgoing.destroy();
      };
      const outgoing = (url.protocol === 'http:' ? http : https).request(url, options, (response: IncomingMessage) => {
        const retryAfterMs = Number(response.headers['retry-after']) * 1000;
        const warnings = response.headersDistinct.warning ?? [];
        readBody(response, request.mostBytes ?? limits.answerBytes).then(
          (body) => resolve({ status: response.statusCode!, retryAfterMs, warnings, body, credential }),
          giveUp,
        );
        silence!.refresh();
        response.on('data', () => silence!.refresh());
      });
      silence = setTimeout(() => giveUp(new Error(`no answer within ${this.deadlineMs / 1000} s`)), this.deadlineMs);
      rejectProxyRefusal(outgoing, reject);
      outgoing.on('error', reject).end(body);
    }).finally(() => clearTimeout(silence));
  }

  parse(text: string): JsonObject {
    try {
      return JSON.parse(text) as JsonObject;
    } catch {
      throw this.unreachable('its answer is not JSON');
    }
  }

  private decode(body: Body): string {
    try {
      return decodeBody(body);
    } catch (error) {
      throw error instanceof KedgeError ? error : this.unreachable('its answer does not decompress');
    }
  }

  private unreachable(cause: unknown): KedgeError {
    const { name, cluster } = this.context;
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    const route = cluster.proxyUrl ? ` through the proxy ${new URL(cluster.proxyUrl).host}` : '';
    const hint = /CERT|SIGNATURE|_O?SSL_/.test((cause as NodeJS.ErrnoException).code ?? '')
      ? "Check the kubeconfig's certificates and its tls-server-name."
      : 'Check the network or VPN, and that the context is the right one.';
    const problem = `Cannot reach the cluster of context "${name}" at ${cluster.server}${route}: ${reason}.`;
    return new KedgeError('unreachable', problem, { hint });
  }

  private toError({ status, body }: Pick<Answer, 'status' | 'body'>): ApiError {
    const text = this.decode(body);
    const details = text.startsWith('{') ? this.parse(text) : null;
    if (status === 401) {
      const problem = `The cluster does not accept the credentials of context "${this.context.name}".`;
      return new ApiError(status, details, problem, 'Log in again, or renew the token.');
    }
    const message = textAt(details, 'message') ?? `The API server answered ${status}: ${truncate(text.trim(), 200)}`;
    return new ApiError(status, details, message.replace(/\.?$/, '.'));
  }
}

/** Passed on as an answer, a proxy's 404 would read as a missing object. */
function rejectProxyRefusal(outgoing: http.ClientRequest, reject: (error: Error) => void): void {
  outgoing.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
    if (statusCode !== 200) reject(new Error(`the proxy answered ${statusCode}`));
  });
}

/** A header reads `299 - "text"`, and a proxy may join several with commas. */
function warningTexts(header: string): string[] {
  return [...header.matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, text]) => text!.replace(/\\(.)/g, '$1'));
}

function codeFor(status: number): ErrorCode {
  if (status === 401 || status === 403) return 'forbidden';
  if (status === 404) return 'not-found';
  if (status === 409) return 'conflict';
  return status === 429 || status >= 500 ? 'unreachable' : 'rejected';
}
