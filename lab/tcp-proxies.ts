import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';

interface Listening {
  port: number;
  stop(): Promise<void>;
}

/** A company's outbound proxy. It tunnels only to loopback, whatever host is named, and lists each tunnel with its first request. */
export async function startConnectProxy(): Promise<Listening & { tunnels: string[] }> {
  const tunnels: string[] = [];
  const server = createHttpServer().on('connect', ({ url = '' }, client: Duplex) => {
    client.once('data', (data: Buffer) => tunnels.push(`${url} ${data.toString().split(' HTTP/')[0]}`));
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    join(client, Number(url.split(':').at(-1)));
  });
  return { ...(await listen(server)), tunnels };
}

/** A managed service's endpoint. After `pointAt`, new connections go to the new port, and open ones stay. */
export async function startEndpoint(port: number): Promise<Listening & { pointAt(port: number): void }> {
  let target = port;
  return { ...(await listen(createServer((client) => join(client, target)))), pointAt: (next) => (target = next) };
}

function join(client: Duplex, port: number): void {
  const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
  const end = (): void => [client, upstream].forEach((each) => each.destroy());
  for (const each of [client, upstream]) each.on('error', end).on('close', end);
  client.pipe(upstream).pipe(client);
}

async function listen(server: Server): Promise<Listening> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.setNoDelay()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
