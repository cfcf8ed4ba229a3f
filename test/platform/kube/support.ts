import { once } from 'node:events';
import { join } from 'node:path';
import { ApiClient } from '../../../src/platform/kube/api-client.js';
import { loadContext } from '../../../src/platform/kube/kubeconfig.js';
import { lab } from '../../support/lab.js';

export function kubeconfigOf(cluster, user) {
  return JSON.stringify({
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  });
}

/** Writes a kubeconfig with one context, and `files` beside it. It gives the folder and a client. */
export async function clientFor(cluster, user, { files = {}, deadlineMs = 60_000 } = {}) {
  const folder = await lab.folder({ kubeconfig: kubeconfigOf(cluster, user), ...files });
  const context = await loadContext({ path: join(folder, 'kubeconfig'), env: {} });
  return { folder, client: new ApiClient(context, deadlineMs) };
}

/** Who the API server takes the client for. */
export async function whoIs(client) {
  return (await userOf(client)).username;
}

export async function userOf(client) {
  const review = await client.request({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  });
  return review.status.userInfo;
}

/** Listens on loopback until the test ends, and gives the port and the open sockets. */
export async function listening(server, { onTestFinished }) {
  const sockets = new Set();
  server.on('connection', (socket) =>
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}
