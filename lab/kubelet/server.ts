import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import { logAnswer } from './logs.js';
import { nodeAddress, type PodStatus } from './pod-status.js';

const proxySocket = (folder: string): string => join(folder, 'cluster.sock');

/** Sends whatever the API server would dial inside the cluster to the proxy below. */
export function egressConfig(folder: string): string {
  const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: proxySocket(folder) } } };
  return JSON.stringify({
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [{ name: 'cluster', connection }],
  });
}

/**
 * Serves logs, and stands for the cluster's network. The proxy reaches the log server and dials nothing,
 * so a webhook or APIService behind a ready pod fails without a packet being sent to the pod's address.
 */
export async function startKubeletServer(
  folder: string,
  findPod: (namespace: string, name: string) => PodStatus | undefined,
): Promise<{ port: number; stop(): void }> {
  const [cert, key] = ['crt', 'key'].map((ending) => readFileSync(join(folder, `certs/apiserver.${ending}`)));
  const server = createServer({ cert, key }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'https://kubelet');
    const [, route, namespace = '', pod = '', name = ''] = pathname.split('/');
    const status = route === 'containerLogs' ? findPod(namespace, pod) : undefined;
    const [code, body] = status?.of({ name })
      ? logAnswer(folder, status, name, searchParams)
      : [404, `pod "${pod}" does not exist`];
    response.writeHead(code, { 'content-type': 'text/plain' }).end(body);
  }).listen(0, nodeAddress);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;

  const proxy = createProxy().on('connect', ({ url }, socket: Socket) => {
    socket.on('error', () => {}).unref();
    if (url !== `${nodeAddress}:${port}`) return void socket.end('HTTP/1.1 503 Service Unavailable\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  await once(proxy.listen(proxySocket(folder)), 'listening');
  return { port, stop: () => [server, proxy].forEach((each) => each.close().closeAllConnections()) };
}
