// What the bot calls: the Web API, response URLs and upload URLs.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { type Arguments, methods, requireScope } from './methods.js';
import { Refusal } from './refusal.js';
import { sendJson } from './send.js';
import type { State } from './state.js';
import { credentials } from './workspace.js';

const JSON_FIELDS = new Set(['blocks', 'metadata', 'view', 'files']);
const PSEUDO_METHODS: Record<string, string> = { respond: 'response_url', upload: 'upload' };
const GONE = new Set(['invalid_url', 'expired_url', 'used_url']);

/** Serves `/api/METHOD`, `/respond/ID` and `/upload/ID`. */
export async function serveBot(
  state: State,
  [route, name]: [route: string, name: string],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const method = PSEUDO_METHODS[route] ?? name;
  const type = request.headers['content-type'] ?? '';
  const bytes = await buffer(request);
  const raw = bytes.toString();
  const form = type.startsWith('application/x-www-form-urlencoded') ? new URLSearchParams(raw) : undefined;
  state.traffic.push({ method, raw, body: form ? [...form].map((pair) => pair.join('=')).join('\n') : raw });

  if (state.faults.down) return void response.destroy();
  // Only the Web API answers a refusal with 200.
  const refusalStatus = (error: string): number => (route === 'api' ? 200 : GONE.has(error) ? 404 : 400);
  const failure = state.faults.takePlanned(method);
  if (typeof failure === 'string') return sendJson(response, refusalStatus(failure), { ok: false, error: failure });
  if (failure)
    return void response
      .writeHead(failure, failure === 429 ? { 'retry-after': String(state.faults.retryAfterSeconds) } : {})
      .end();

  try {
    if (route === 'api')
      return serveMethod(state, method, form ? formArguments(form) : jsonArguments(raw), request, response);
    if (route === 'respond') state.grants.useResponseUrl(name, jsonArguments(raw));
    else state.uploads.receive(name, type.startsWith('multipart/') ? await filePart(bytes, type) : bytes);
    sendJson(response, 200, { ok: true });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    state.reject(method, error);
    const status = error.code === 'ratelimited' ? 429 : refusalStatus(error.code);
    sendJson(response, status, { ok: false, error: error.code, ...error.details });
  }
}

function serveMethod(
  state: State,
  name: string,
  args: Arguments,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
  if (!method) throw new Refusal('unknown_method', `the stand-in has no ${name}`);
  authenticate(args.token ?? request.headers.authorization?.replace(/^Bearer /, ''), method.appLevel);
  response.setHeader('x-oauth-scopes', method.appLevel ? 'connections:write' : [...state.workspace.scopes].join(','));
  if (method.scope) requireScope(state.workspace, method.scope);
  const wait = state.faults.admit(name, args.channel);
  if (wait > 0) {
    response.setHeader('retry-after', wait);
    throw new Refusal('ratelimited', `too many calls; retry after ${wait} s`);
  }
  const answer = method.call(state, args);
  const status = state.faults.lostAnswers.get(name);
  state.faults.lostAnswers.delete(name);
  if (status) response.writeHead(status).end();
  else sendJson(response, 200, { ok: true, ...answer });
}

function authenticate(token: unknown, appLevel: boolean = false): void {
  const { appToken, botToken } = credentials;
  if (!token) throw new Refusal('not_authed', 'the call has no token');
  if (token !== appToken && token !== botToken) throw new Refusal('invalid_auth', 'the token is unknown');
  if (token !== (appLevel ? appToken : botToken)) {
    throw new Refusal('not_allowed_token_type', `the method takes the ${appLevel ? 'app-level' : 'bot'} token`);
  }
}

function formArguments(form: URLSearchParams): Arguments {
  return Object.fromEntries([...form].map(([key, value]) => [key, JSON_FIELDS.has(key) ? parseJson(value) : value]));
}

function jsonArguments(raw: string): Arguments {
  return { ...(parseJson(raw || '{}') as Arguments) };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal('invalid_json', String(error));
  }
}

async function filePart(bytes: Buffer, type: string): Promise<Buffer> {
  const form = await new Response(new Uint8Array(bytes), { headers: { 'content-type': type } }).formData();
  const file = [...form.values()].find((part) => typeof part !== 'string');
  if (!file) throw new Refusal('invalid_arguments', 'the form holds no file');
  return Buffer.from(await file.arrayBuffer());
}
