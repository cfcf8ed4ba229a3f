import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Registry } from 'prom-client';
import { attempt, KedgeError, messageOf } from '../../base/errors.js';
import type { Database } from '../../platform/redis/database.js';
import type { SlackEntryPoint } from '../slack/entry-point.js';
import { HOOK_PATH, type AlertHook } from './alert-hook.js';

/** Slack's largest payloads repeat one message. */
const MOST_BODY_BYTES = 1024 * 1024;

interface HttpParts {
  registry: Registry;
  database: Database;
  /** Undefined in a process that is only a worker. */
  slack: SlackEntryPoint | undefined;
  /** Undefined without KEDGE_HOOK_TOKEN. */
  hook: AlertHook | undefined;
}

export async function startHttpServer(
  { registry, database, slack, hook }: HttpParts,
  host: string,
  port: number,
): Promise<Server> {
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    const answer = (status: number, text: string, type: string = 'text/plain'): unknown =>
      response.writeHead(status, { 'content-type': type }).end(text);
    const route = `${request.method === 'HEAD' ? 'GET' : request.method} ${request.url?.split('?')[0]}`;
    if (route === 'POST /slack/events' && slack?.requestListener) {
      // The body is read whole before its signature can be checked.
      const size = Number(request.headers['content-length'] ?? Infinity);
      return size <= MOST_BODY_BYTES
        ? slack.requestListener(request, response)
        : answer(413, 'The request is too large, or has no length.\n');
    }
    if (route === `POST ${HOOK_PATH}` && hook) return hook(request, response);
    if (route === 'GET /healthz') return answer(200, 'ok\n');
    if (route === 'GET /metrics') return answer(200, await registry.metrics(), registry.contentType);
    if (route !== 'GET /readyz') return answer(404, 'Not found.\n');
    // A cluster that is down does not count: the bot must stay up to say so. Nor does Redis where the process
    // answers Slack: all replicas share it, and reading goes on without it.
    const lacksRedis = (await attempt(database.assertWritable())) instanceof KedgeError;
    const isReady = slack ? slack.isConnected() : !lacksRedis;
    const problems = [
      ...(lacksRedis ? [`Redis is unavailable${isReady ? ', so only reading works' : ''}.`] : []),
      ...(slack?.isConnected() === false ? ['Slack is not connected.'] : []),
    ];
    return answer(isReady ? 200 : 503, `${problems.join(' ') || 'ok'}\n`);
  };
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()));
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new KedgeError('usage', `Cannot listen on ${host}:${port}: ${messageOf(error)}.`, {
      hint: 'Set PORT or HOST to something else.',
    });
  });
  return server;
}
