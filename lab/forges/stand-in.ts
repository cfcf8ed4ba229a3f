import type { IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import type { RepositoryAccess } from '../../src/platform/forges/failures.js';
import { LAB_TOKEN_ENV, type LabForge } from './lab-forge.js';
import { serveOnLoopback } from './loopback-server.js';
import { MemoryRepository } from './memory-repository.js';

/** A text is sent as it is, and anything else as JSON. */
export type StandInAnswer = [status: number, body?: unknown];

export interface StandInRequest {
  repository: MemoryRepository;
  /** From the path, decoded. */
  params: Record<string, string>;
  query: Record<string, string>;
  body: Record<string, string>;
}

/** What sets one stand-in apart from the other. */
export interface Dialect {
  forge: RepositoryAccess['forge'];
  /** The path that it is served under, and its API's below that. */
  root: string;
  api: string;
  owner: string;
  pullsPath: string;
  /** By method and path, as the published description writes them. `{+name}` may hold slashes. */
  routes: Record<string, (request: StandInRequest) => StandInAnswer>;
  /** The repository's owner and name, from the path. */
  nameIn(params: Record<string, string>): string;
  /** Before the route is asked. `token` is undefined if there is none, or the forge does not know it. */
  refuse(request: {
    method: string;
    headers: IncomingHttpHeaders;
    token: 'write' | 'read' | 'stranger' | undefined;
  }): StandInAnswer | undefined;
}

export interface Exchange {
  /** A key of `routes`. */
  route: string;
  query: Record<string, string>;
  body: object | undefined;
  answer: StandInAnswer;
}

export interface StandIn extends LabForge {
  /** Every request that reached a route. */
  exchanges: Exchange[];
}

export async function startStandIn(dialect: Dialect): Promise<StandIn> {
  const repositories = new Map<string, MemoryRepository>();
  const exchanges: Exchange[] = [];
  const routes = Object.keys(dialect.routes).map((route) => {
    const pattern = route
      .replace(' ', ` ${dialect.root}${dialect.api}`)
      .replace(/\{\+(\w+)\}/g, '(?<$1>.+)')
      .replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    return { route, pattern: new RegExp(`^${pattern}$`) };
  });

  const tokenIn = (
    headers: IncomingHttpHeaders,
    wanted?: MemoryRepository,
  ): 'write' | 'read' | 'stranger' | undefined => {
    for (const repository of repositories.values()) {
      for (const kind of ['write', 'read', 'stranger'] as const)
        if (headers.authorization === `Bearer ${repository.tokens[kind]}`)
          return repository === wanted ? kind : 'stranger';
    }
    return undefined;
  };

  const answer = (method: string, url: URL, headers: IncomingHttpHeaders, sent: string): StandInAnswer => {
    const line = `${method} ${url.pathname}`;
    const found = routes.find(({ pattern }) => pattern.test(line));
    if (!found) return [404, '<!DOCTYPE html><title>Not Found</title>'];
    const groups = Object.entries(found.pattern.exec(line)!.groups ?? {});
    const params = Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)]));
    const repository = repositories.get(dialect.nameIn(params));
    const query = Object.fromEntries(url.searchParams);
    const isJson = headers['content-type'] === 'application/json';
    const body = isJson ? (JSON.parse(sent) as Record<string, string>) : undefined;
    const given =
      dialect.refuse({ method, headers, token: tokenIn(headers, repository) }) ??
      dialect.routes[found.route]!({ repository: repository!, params, query, body: body ?? {} });
    exchanges.push({ route: found.route, query, body, answer: given });
    return given;
  };

  const { origin, stop } = await serveOnLoopback(async (request, response) => {
    const url = new URL(request.url!, 'http://127.0.0.1');
    const [status, body] = answer(request.method!, url, request.headers, await text(request));
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/html' : 'application/json' });
    response.end(isText ? body : JSON.stringify(body));
  });
  return {
    exchanges,
    stop,
    async createRepository(files) {
      const name = `${dialect.owner}/deploy-${repositories.size + 1}`;
      const settings = { forge: dialect.forge, url: `${origin}${dialect.root}/${name}`, tokenEnv: LAB_TOKEN_ENV };
      const repository = new MemoryRepository(settings, dialect.pullsPath);
      repositories.set(name, repository);
      repository.write(files, 'main');
      return repository;
    },
  };
}

/** Both give at most 100 a page. */
export function pageOf<T>(all: T[], { page = '1', per_page: size = '20' }: Record<string, string>): T[] {
  const most = Math.min(Number(size), 100);
  return all.slice((Number(page) - 1) * most, Number(page) * most);
}
