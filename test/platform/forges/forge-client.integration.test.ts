import { inspect } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { startGitHub } from '../../../lab/forges/github.js';
import { serveOnLoopback } from '../../../lab/forges/loopback-server.js';
import { freePort } from '../../../lab/processes.js';
import { startConnectProxy } from '../../../lab/tcp-proxies.js';
import { limits } from '../../../src/base/limits.js';
import { openForge } from '../../../src/platform/forges/open-forge.js';
import { fails, failureOf, FILE, stageProposal } from './contract.js';

const TOKEN = 'the-token-0123';

async function stopping(starting) {
  const started = await starting;
  onTestFinished(started.stop);
  return started;
}

const forgeAt = (origin, timing, forge = 'github', path = 'acme/deploy') =>
  openForge({ forge, url: `${origin}/${path}`, tokenEnv: 'TOKEN' }, { TOKEN: `${TOKEN}\n` }, timing);

async function readFrom(handle, ...options) {
  const { origin } = await stopping(serveOnLoopback(handle));
  return forgeAt(origin, ...options).readFile(FILE);
}

it.each([
  [200, {}, '<html>Sign in</html>', 'unreachable', "HTTP 200 with something that is not GitHub's API"],
  [403, {}, '<html>Blocked</html>', 'unreachable', "HTTP 403 with something that is not GitHub's API"],
  [404, {}, '<html>No page</html>', 'unreachable', "HTTP 404 with something that is not GitHub's API"],
  [200, {}, '{"status":"ok"}', 'unreachable', 'Check forge and url in the config'],
  [502, {}, '<html>Bad gateway</html>', 'unreachable', 'It answered HTTP 502. Ask again when it is back.'],
  [429, { 'retry-after': '60' }, 'Retry later', 'unreachable', 'over its rate limit. Ask again in 60 seconds.'],
  [403, { 'x-ratelimit-remaining': '0' }, '{}', 'unreachable', 'over its rate limit'],
  [403, {}, '{"message":"You have exceeded a secondary rate limit"}', 'unreachable', 'over its rate limit'],
  [403, {}, '{"message":"SAML is enforced"}', 'forbidden', 'It answered HTTP 403: SAML is enforced.'],
  [422, {}, '{"message":"Invalid","errors":[{"message":"No base"}]}', 'rejected', 'HTTP 422: Invalid: No base.'],
  [400, {}, '{"message":{"title":["is blank"]}}', 'rejected', 'HTTP 400: {"title":["is blank"]}'],
  [302, { location: '/again' }, '', 'unreachable', 'redirects to'],
])('explains %i %j %s', async (status, headers, body, code, words) => {
  const reading = readFrom((_request, response) => response.writeHead(status, headers).end(body));
  expect(await failureOf(reading)).toEqual(fails(code, words));
});

it('says that the forge is down', async () => {
  const reading = forgeAt(`http://127.0.0.1:${await freePort()}`).readFile(FILE);
  expect(await failureOf(reading)).toEqual(fails('unreachable', 'ECONNREFUSED'));
});

it.each([
  ['never starts', () => {}],
  ['never ends', (_request, response) => response.write('{')],
])('gives up on an answer that %s', async (_how, handle) => {
  expect(await failureOf(readFrom(handle, { timeoutMs: 100 }))).toEqual(fails('unreachable', 'within 0.1 s'));
});

it('stops reading an answer that is too large', async () => {
  const reading = readFrom((_request, response) => response.write(Buffer.alloc(limits.forgeAnswerBytes + 1)));
  expect(await failureOf(reading)).toEqual(fails('limit', 'more than the limit of 16 MiB'));
});

it('does not repeat a token that the forge repeats', async () => {
  const error = await readFrom(({ headers }, response) =>
    response.writeHead(401).end(JSON.stringify({ message: `No such token: ${headers.authorization}` })),
  ).catch((error) => error);
  expect(error.message).toContain('No such token: Bearer [token].');
  expect(inspect(error, { depth: null })).not.toContain(TOKEN);
});

it('follows a redirect within the origin, and sends nothing to another', async () => {
  const elsewhere = [];
  const other = await stopping(serveOnLoopback(({ url }, response) => response.end(String(elsewhere.push(url)))));
  const seen = [];
  const reading = readFrom(({ url, headers }, response) => {
    seen.push([url, headers.authorization]);
    response.writeHead(301, { location: url === '/renamed' ? `${other.origin}/moved` : '/renamed' }).end();
  });
  expect(await failureOf(reading)).toEqual(fails('unreachable', `redirects to ${other.origin}/moved`));
  expect(seen).toEqual(['/api/v3/repos/acme/deploy', '/renamed'].map((url) => [url, `Bearer ${TOKEN}`]));
  expect(elsewhere).toEqual([]);
});

it("looks for GitLab's path without the token", async () => {
  const seen = [];
  const handle = ({ url, headers }, response) => {
    seen.push([url, 'authorization' in headers]);
    response.writeHead(url.startsWith('/git/') ? 401 : 404).end('{"message":"401 Unauthorized"}');
  };
  expect(await failureOf(readFrom(handle, {}, 'gitlab', 'git/acme/deploy'))).toMatchObject({ code: 'forbidden' });
  expect(seen).toEqual([
    ['/api/v4/version', false],
    ['/git/api/v4/version', false],
    ['/git/api/v4/projects/acme%2Fdeploy', true],
  ]);
});

it('goes through HTTPS_PROXY, unless NO_PROXY names the forge', async () => {
  const { repository } = await stageProposal(await stopping(startGitHub()));
  const proxy = await stopping(startConnectProxy());
  const env = { ...repository.env, HTTPS_PROXY: `127.0.0.1:${proxy.port}` };
  await openForge(repository.settings, { ...env, NO_PROXY: '127.0.0.1' }).readFile(FILE);
  expect(proxy.tunnels).toEqual([]);
  await openForge(repository.settings, env).readFile(FILE);
  expect(proxy.tunnels[0]).toBe(`${new URL(repository.settings.url).host} GET /api/v3/repos/acme/deploy-1`);
});
