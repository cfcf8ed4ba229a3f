import { type Dispatcher, request } from 'undici';
import type { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import { formatBytes, limits } from '../../base/limits.js';
import { within } from '../../base/within.js';
import { type ForgeAnswer, ForgeFailures, type RepositoryAccess } from './failures.js';

export interface ForgeCall {
  /** For an error, after "to": "open the pull request". */
  doing: string;
  method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  url: string;
  query?: Record<string, string>;
  body?: object;
}

export interface ForgeConnection {
  token: string;
  dispatcher: Dispatcher | undefined;
  /** For one request, with its whole answer. */
  timeoutMs: number;
}

const MOST_REDIRECTS = 3;
const PAGE_SIZE = 100;
const MOST_PAGES = 50;

/** JSON over HTTP, bounded in time and size. Every failure is a `KedgeError`, and nothing is retried. */
export class ForgeClient {
  private readonly failures: ForgeFailures;

  constructor(
    repository: RepositoryAccess,
    private readonly connection: ForgeConnection,
  ) {
    this.failures = new ForgeFailures(repository, connection.token);
  }

  async call<T>(call: ForgeCall, schema: z.ZodType<T>): Promise<T> {
    return this.parse(await this.follow(call), call, schema);
  }

  /** Undefined where the API itself answers 404. */
  async find<T>(call: ForgeCall, schema: z.ZodType<T>): Promise<T | undefined> {
    const answer = await this.follow(call);
    return answer.status === 404 && answer.json !== undefined ? undefined : this.parse(answer, call, schema);
  }

  /** For a write whose answer is not needed. */
  async send(call: ForgeCall): Promise<void> {
    this.assertAccepted(await this.follow(call), call);
  }

  /** Every page, as GitHub and GitLab number them. */
  async list<T>(call: ForgeCall, item: z.ZodType<T>): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const query = { ...call.query, per_page: String(PAGE_SIZE), page: String(page) };
      const items = await this.call({ ...call, query }, item.array());
      all.push(...items);
      if (items.length < PAGE_SIZE) return all;
    }
    throw this.failures.tooMuch(call.doing, `${MOST_PAGES * PAGE_SIZE} entries`);
  }

  /** Without the token, for an address that may belong to something else. */
  probe(url: string): Promise<ForgeAnswer> {
    return this.exchange(new URL(url), { doing: 'show its API', url }, {});
  }

  private assertAccepted(answer: ForgeAnswer, { doing }: ForgeCall): void {
    if (answer.status >= 300) throw this.failures.refused(answer, doing);
    if (answer.json === undefined && answer.status !== 204) throw this.failures.notTheApi(answer.status);
  }

  private parse<T>(answer: ForgeAnswer, call: ForgeCall, schema: z.ZodType<T>): T {
    this.assertAccepted(answer, call);
    const parsed = schema.safeParse(answer.json);
    if (!parsed.success) throw this.failures.notTheApi(answer.status);
    return parsed.data;
  }

  /** A renamed repository redirects. The token follows only within the origin, and a write only if told to repeat. */
  private async follow(call: ForgeCall): Promise<ForgeAnswer> {
    let url = new URL(call.url);
    url.search = new URLSearchParams(call.query).toString();
    for (let redirects = 0; ; redirects++) {
      const answer = await this.exchange(url, call, { authorization: `Bearer ${this.connection.token}` });
      const { location } = answer.headers;
      const isRedirect = answer.status >= 300 && answer.status < 400;
      if (!isRedirect || typeof location !== 'string' || !URL.canParse(location, url.href)) return answer;
      const next = new URL(location, url);
      const mayRepeat = !call.method || [307, 308].includes(answer.status);
      if (next.origin !== url.origin || !mayRepeat || redirects === MOST_REDIRECTS)
        throw this.failures.redirected(next);
      url = next;
    }
  }

  private async exchange(url: URL, call: ForgeCall, headers: Record<string, string>): Promise<ForgeAnswer> {
    const { dispatcher, timeoutMs } = this.connection;
    const giveUp = new AbortController();
    const answering = request(url, {
      dispatcher,
      signal: giveUp.signal,
      method: call.method ?? 'GET',
      headers: {
        ...headers,
        accept: 'application/json',
        'user-agent': 'kedge',
        ...(call.body && { 'content-type': 'application/json' }),
      },
      body: call.body && JSON.stringify(call.body),
    }).then(async ({ statusCode, headers, body }) => ({
      status: statusCode,
      headers,
      json: await this.readJson(body, call),
    }));
    // The signal alone would not end a request that is still connecting.
    const answer = await within(timeoutMs, answering).catch((error: Error) => {
      throw error instanceof KedgeError ? error : this.failures.disconnected(error);
    });
    if (answer) return answer;
    giveUp.abort();
    throw this.failures.timedOut(timeoutMs);
  }

  private async readJson(body: AsyncIterable<Buffer>, { doing }: ForgeCall): Promise<unknown> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > limits.forgeAnswerBytes) throw this.failures.tooMuch(doing, formatBytes(limits.forgeAnswerBytes));
      chunks.push(chunk);
    }
    try {
      return JSON.parse(Buffer.concat(chunks).toString());
    } catch {
      return undefined;
    }
  }
}
