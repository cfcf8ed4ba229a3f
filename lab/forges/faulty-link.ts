import { buffer } from 'node:stream/consumers';
import { request as send } from 'undici';
import { type LoopbackServer, serveOnLoopback } from './loopback-server.js';

export interface LinkRequest {
  /** As all three forges name the steps in their paths. Undefined for a read. */
  step: 'branch' | 'commit' | 'pull request' | 'clean-up' | undefined;
}

/** `cut` drops the request, and `lose-answer` lets it land first. A number is answered in the forge's place. */
export type LinkFault = 'cut' | 'lose-answer' | number | undefined;

export interface FaultyLink extends LoopbackServer {
  /** The same repository, by way of the link. */
  url: string;
}

/** Stands in front of any forge. The request waits while `decide` does. `root` serves the forge under a path. */
export async function startFaultyLink(
  repositoryUrl: string,
  decide: (request: LinkRequest) => LinkFault | Promise<LinkFault>,
  root: string = '',
): Promise<FaultyLink> {
  const { origin, pathname } = new URL(repositoryUrl);
  const server = await serveOnLoopback(async (request, response) => {
    const { method = 'GET', url = '' } = request;
    if (!url.startsWith(root)) return response.writeHead(404).end();
    const body = await buffer(request);
    const fault = await decide({ step: stepOf(method, url) });
    if (fault === 'cut') return response.destroy();
    if (typeof fault === 'number') return response.writeHead(fault).end('{"message":"Staged"}');
    const answer = await send(origin + url.slice(root.length), { method, headers: request.headers, body });
    const bytes = await buffer(answer.body);
    return fault === 'lose-answer' ? response.destroy() : response.writeHead(answer.statusCode).end(bytes);
  });
  return { ...server, url: server.origin + root + pathname };
}

function stepOf(method: string, url: string): LinkRequest['step'] {
  if (method === 'GET') return undefined;
  if (/\/(contents\/|commits$)/.test(url)) return 'commit';
  if (method !== 'POST') return 'clean-up';
  return /\/(pulls|merge_requests)$/.test(url) ? 'pull request' : 'branch';
}
