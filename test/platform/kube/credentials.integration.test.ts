import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { startControlPlane } from '../../../lab/control-plane.js';
import { runProgram } from '../../../lab/processes.js';
import { tools, toolsFolder } from '../../../lab/tools.js';
import { ApiClient } from '../../../src/platform/kube/api-client.js';
import { loadContext } from '../../../src/platform/kube/kubeconfig.js';
import { lab } from '../../support/lab.js';
import { clientFor, kubeconfigOf, listening, userOf, whoIs } from './support.js';

// A server of its own, which takes client certificates and, unlike the shared one, is not certified as localhost.
let plane, pki, cluster, admin, apiPort;
const pem = (name) => readFile(join(pki, name), 'utf8');

async function certify(name, flags) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const args = ['req', '-x509', ...key, '-out', `${name}.crt`, '-subj', `/CN=${name}`, ...flags];
  expect(await runProgram(join(toolsFolder, 'openssl'), args, { cwd: pki })).toMatchObject({ code: 0 });
}

beforeAll(async () => {
  pki = await lab.folder({});
  const signed = ['-CA', 'ca.crt', '-CAkey', 'ca.key'];
  await certify('ca', []);
  await certify('stranger', []);
  for (const name of ['intermediate', 'sibling']) await certify(name, signed);
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:api.localhost'];
  await certify('server', ['-CA', 'intermediate.crt', '-CAkey', 'intermediate.key', ...names]);
  await writeFile(join(pki, 'chain.crt'), (await pem('server.crt')) + (await pem('intermediate.crt')));
  for (const name of ['first', 'second']) await certify(name, signed);
  plane = await startControlPlane({
    apiserverFlags: [
      `--client-ca-file=${pki}/ca.crt`,
      `--tls-cert-file=${pki}/chain.crt`,
      `--tls-private-key-file=${pki}/server.key`,
    ],
  });
  apiPort = Number(new URL(plane.server).port);
  cluster = { server: plane.server, 'certificate-authority': join(pki, 'ca.crt') };
  admin = (await clientFor(cluster, { token: plane.token })).client;
});
afterAll(() => plane?.stop());
afterEach(() => vi.useRealTimers());

function skipAhead(ms) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'] }).setSystemTime(now + ms);
}

async function accountToken(name) {
  const path = '/api/v1/namespaces/default/serviceaccounts';
  await admin.request({ method: 'POST', path, body: { metadata: { name } } });
  return (await admin.request({ method: 'POST', path: `${path}/${name}/token`, body: {} })).status.token;
}

describe('in a pod', () => {
  async function podClient(token) {
    const folder = await lab.folder({ token, 'ca.crt': await pem('ca.crt'), namespace: 'tools' });
    const env = { HOME: folder, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(apiPort) };
    const client = new ApiClient(await loadContext({ env, serviceAccountFolder: folder }), 60_000);
    return { client, rotate: (next) => writeFile(join(folder, 'token'), next) };
  }

  it('picks up a rotated token within a minute', async () => {
    const { client, rotate } = await podClient(await accountToken('before'));
    expect(client.context.namespace).toBe('tools');
    expect(await whoIs(client)).toBe('system:serviceaccount:default:before');
    await rotate(await accountToken('after'));
    skipAhead(61_000);
    expect(await whoIs(client)).toBe('system:serviceaccount:default:after');
  });

  it('reads the token again as soon as the server turns it down', async () => {
    const { client, rotate } = await podClient('revoked');
    await expect(whoIs(client)).rejects.toThrow('does not accept the credentials of context "in-cluster"');
    await rotate(`${plane.token}\n`);
    expect(await whoIs(client)).toBe('admin');
  });
});

describe('certificates', () => {
  it('takes an embedded client certificate', async () => {
    const [ca, cert, key] = await Promise.all(['ca.crt', 'first.crt', 'first.key'].map((name) => pem(name).then(btoa)));
    const { client } = await clientFor(
      { server: `127.0.0.1:${apiPort}`, 'certificate-authority-data': ca },
      { 'client-certificate-data': cert, 'client-key-data': key },
    );
    expect(await whoIs(client)).toBe('first');
  });

  it('drops its kept-alive identity when the files beside the kubeconfig are renewed', async () => {
    const files = { 'me.crt': await pem('first.crt'), 'me.key': await pem('first.key') };
    const user = { 'client-certificate': 'me.crt', 'client-key': 'me.key' };
    const { client, folder } = await clientFor(cluster, user, { files });
    expect(await whoIs(client)).toBe('first');
    for (const type of ['crt', 'key']) await copyFile(join(pki, `second.${type}`), join(folder, `me.${type}`));
    skipAhead(61_000);
    expect(await whoIs(client)).toBe('second');
  });

  it('refuses a server that another authority signed, or that has another name', async () => {
    for (const change of [{ 'certificate-authority': join(pki, 'stranger.crt') }, { 'tls-server-name': 'other' }]) {
      const { client } = await clientFor({ ...cluster, ...change }, { token: plane.token });
      await expect(whoIs(client)).rejects.toMatchObject({ hint: expect.stringContaining('certificates') });
    }
  });
});

describe('as with kubectl', () => {
  /** Who the server takes each of the two for, or null where it fails. */
  async function bothWith(change, user) {
    const kubeconfig = { ...cluster, ...change };
    const ours = await clientFor(kubeconfig, { token: plane.token, ...user })
      .then(({ client }) => userOf(client))
      .catch(() => null);
    const path = join(
      await lab.folder({ config: kubeconfigOf(kubeconfig, { token: plane.token, ...user }) }),
      'config',
    );
    const args = ['--kubeconfig', path, 'auth', 'whoami', '-o', 'json'];
    const { code, stdout } = await runProgram(tools.kubectl, args, { env: lab.env });
    expect(ours).toEqual(code === 0 ? JSON.parse(stdout).status.userInfo : null);
    return ours;
  }

  it.each([
    ['intermediate', 'admin'],
    ['server', 'admin'],
    ['sibling', undefined],
  ])('with the certificate of the %s as the authority, is %s', async (name, username) => {
    expect((await bothWith({ 'certificate-authority': join(pki, `${name}.crt`) }, {}))?.username).toBe(username);
  });

  it('impersonates a user, a UID, groups and extra fields', async () => {
    const extra = { 'acme.example/Pro ject%é': ['a', 'b, c'], scopes: ['日本'], Scopes: ['日本'], none: [] };
    const user = { as: 'José', 'as-uid': '42', 'as-groups': ['a', 'é'], 'as-user-extra': extra };
    expect(await bothWith({}, user)).toEqual({
      username: 'José',
      uid: '42',
      groups: ['a', 'é', 'system:authenticated'],
      extra: { 'acme.example/pro ject%é': ['a', 'b, c'], scopes: ['日本', '日本'] },
    });
  });

  it.each([
    [{ 'as-uid': '42' }, 'sets as-uid but not as'],
    [{ 'as-groups': ['a'] }, 'sets as-groups but not as'],
    [{ 'as-user-extra': { a: ['b'] } }, 'sets as-user-extra but not as'],
    [{ as: 'x', 'as-uid': 42 }, 'as-uid must be text'],
    [{ as: 'x', 'as-groups': 'a' }, 'as-groups must be a list of texts'],
    [{ as: 'x', 'as-user-extra': { a: 'b' } }, 'as-user-extra.a must be a list of texts'],
  ])('refuses %j, and does not act as the account itself', async (user, message) => {
    expect(await bothWith({}, user)).toBeNull();
    await expect(clientFor(cluster, user)).rejects.toThrow(message);
  });
});

describe('login plugins', () => {
  /** A plugin that notes each call, then runs `script`. */
  async function pluginClient(script, { exec = {}, server = {}, user = {}, deadlineMs = undefined } = {}) {
    const home = await lab.folder({});
    const text = `#!/bin/sh\ncd "$PLUGIN_HOME"\necho "$KUBERNETES_EXEC_INFO" >> calls\n${script}\n`;
    const plugin = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: './login',
      args: ['--client-secret=hunter2'],
      env: [{ name: 'PLUGIN_HOME', value: home }],
      ...exec,
    };
    const { client, folder } = await clientFor({ ...cluster, ...server }, { exec: plugin, ...user }, { deadlineMs });
    await writeFile(join(folder, 'login'), text, { mode: 0o755 });
    const calls = async () => (await readFile(join(home, 'calls'), 'utf8')).trim().split('\n').map(JSON.parse);
    return { client, calls };
  }
  const print = (status) => `printf '%s' '${JSON.stringify({ kind: 'ExecCredential', status })}'`;

  it('runs once for forty requests, and again shortly before the expiry', async () => {
    const expirationTimestamp = new Date(Date.now() + 3_600_000).toISOString();
    const { client, calls } = await pluginClient(print({ token: plane.token, expirationTimestamp }));
    expect(new Set(await Promise.all(Array.from({ length: 40 }, () => whoIs(client))))).toEqual(new Set(['admin']));
    skipAhead(1_800_000);
    await whoIs(client);
    expect(await calls()).toEqual([
      { apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', spec: { interactive: false } },
    ]);
    vi.setSystemTime(Date.parse(expirationTimestamp) - 5000);
    await whoIs(client);
    await whoIs(client);
    expect(await calls()).toHaveLength(2);
  });

  it('does not keep a token with no expiry for ever', async () => {
    const { client, calls } = await pluginClient(print({ token: plane.token }));
    await whoIs(client);
    skipAhead(601_000);
    await whoIs(client);
    expect(await calls()).toHaveLength(2);
  });

  it('logs in once more when the server turns down the token of many requests', async () => {
    const script = `if [ -e used ]; then ${print({ token: plane.token })}; else touch used; ${print({ token: 'stale' })}; fi`;
    const { client, calls } = await pluginClient(script);
    expect(new Set(await Promise.all(Array.from({ length: 20 }, () => whoIs(client))))).toEqual(new Set(['admin']));
    expect(await calls()).toHaveLength(2);
  });

  it('takes a certificate from a plugin, and describes the cluster when asked to', async () => {
    const status = { clientCertificateData: await pem('second.crt'), clientKeyData: await pem('second.key') };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } }];
    const settings = { exec: { provideClusterInfo: true }, server: { extensions } };
    const { client, calls } = await pluginClient(print(status), settings);
    expect(await whoIs(client)).toBe('second');
    expect((await calls())[0].spec.cluster).toEqual({
      server: plane.server,
      'certificate-authority-data': btoa(await pem('ca.crt')),
      config: { audience: 'prod' },
    });
  });

  it('prefers a stored token, as kubectl does', async () => {
    expect(await whoIs((await pluginClient('exit 1', { user: { token: plane.token } })).client)).toBe('admin');
  });

  it.each([
    ['fails', 'echo "SSO session expired." >&2; exit 1', {}, /login failed: SSO session expired\.$/],
    ['prompts', 'read password || { echo "no terminal" >&2; exit 1; }', {}, /login failed: no terminal/],
    ['hangs', 'exec sleep 600', { deadlineMs: 300 }, /login gave no answer within 0.3 s/],
    ['prints a bare token', 'echo hunter2', {}, /printed no ExecCredential/],
    ['prints an empty status', print({}), {}, /printed no ExecCredential/],
    ['is missing', '', { exec: { command: 'no-such-login', installHint: 'Get it.' } }, /not installed\. Get it\.$/],
  ])('says so, and quotes no secret, when a plugin %s', async (_, script, settings, message) => {
    const error = await whoIs((await pluginClient(script, settings)).client).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('hunter2');
  });

  it('fails all waiting requests with one call', async () => {
    const { client, calls } = await pluginClient('exit 1');
    await Promise.allSettled(Array.from({ length: 40 }, () => whoIs(client)));
    expect(await calls()).toHaveLength(1);
  });

  it("sends an OIDC provider's current token", async () => {
    const provider = { name: 'oidc', config: { 'id-token': await accountToken('oidc') } };
    const { client } = await clientFor(cluster, { 'auth-provider': provider });
    expect(await whoIs(client)).toBe('system:serviceaccount:default:oidc');
  });
});

describe('proxy-url', () => {
  /** Whatever was asked for, the tunnel leads to the lab's server. */
  function tunnel(socket) {
    const upstream = connect(apiPort, '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('close', () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  }
  const proxies = {
    http: (asked) =>
      createHttpServer().on('connect', (request, socket) => {
        if (request.headers['proxy-authorization'] !== `Basic ${btoa('me:hunter2')}`)
          return socket.end('HTTP/1.1 404 Not Found\r\n\r\n');
        asked.push(request.url.split(':')[0]);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        tunnel(socket);
      }),
    socks5: (asked) =>
      createServer((socket) =>
        socket.once('data', () => {
          socket.write(Buffer.from([5, 0]));
          socket.once('data', (request) => {
            asked.push(request[3] === 3 ? request.subarray(5, -2).toString() : request.subarray(4, -2).join('.'));
            socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
            tunnel(socket);
          });
        }),
      ),
  };

  it.for(['http', 'socks5'])("goes through %s, and checks the server's own name", async (scheme, test) => {
    const asked = [];
    const { port } = await listening(proxies[scheme](asked), test);
    const through = async (host) => {
      const route = { server: `https://${host}:${apiPort}`, 'proxy-url': `${scheme}://me:hunter2@127.0.0.1:${port}` };
      return (await clientFor({ ...cluster, ...route }, { token: plane.token })).client;
    };
    for (const client of [await through('127.0.0.1'), await through('api.localhost')])
      expect([await whoIs(client), await whoIs(client)]).toEqual(['admin', 'admin']);
    expect(asked).toEqual(['127.0.0.1', 'api.localhost']);
    await expect(whoIs(await through('127.0.0.2'))).rejects.toThrow("127.0.0.2 is not in the cert's list");
  });

  it("does not take a proxy's refusal for the cluster's answer", async (test) => {
    const { port } = await listening(proxies.http([]), test);
    const { client } = await clientFor({ ...cluster, 'proxy-url': `http://me:wrong@127.0.0.1:${port}` }, {});
    await expect(whoIs(client)).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringContaining(`through the proxy 127.0.0.1:${port}: the proxy answered 404.`),
    });
  });

  it.for(['http', 'socks5'])('hangs up on a silent %s proxy', async (scheme, test) => {
    const { port, sockets } = await listening(
      createServer((socket) => socket.resume()),
      test,
    );
    const route = { 'proxy-url': `${scheme}://127.0.0.1:${port}` };
    const { client } = await clientFor({ ...cluster, ...route }, {}, { deadlineMs: 300 });
    await expect(whoIs(client)).rejects.toMatchObject({ code: 'unreachable' });
    await expect.poll(() => sockets.size).toBe(0);
  });
});
