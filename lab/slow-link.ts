import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { kubeconfigText } from './control-plane.js';
import type { Lab } from './lab.js';

export interface SlowLink {
  kubeconfig: string;
  /** What has come from the API server, as it went over the wire. */
  bytesReceived(): number;
  stop(): void;
}

const SEGMENT_BYTES = 16 * 1024;

/** TCP on loopback to the lab's API server. All connections share one bandwidth in each direction, and take turns. */
export async function startSlowLink(lab: Lab, { roundTripMs = 80, megabits = 5 } = {}): Promise<SlowLink> {
  const [up, down] = [0, 0].map(() => ({ freeAt: 0, bytes: 0 }));
  const sockets = new Set<Socket>();
  const carry = async (from: Socket, to: Socket, line: typeof up & object): Promise<void> => {
    for await (const chunk of from as AsyncIterable<Buffer>) {
      for (let start = 0; start < chunk.length && !to.destroyed; start += SEGMENT_BYTES) {
        const segment = chunk.subarray(start, start + SEGMENT_BYTES);
        line.bytes += segment.length;
        line.freeAt = Math.max(line.freeAt, performance.now()) + (segment.length * 8) / (megabits * 1000);
        await sleep(line.freeAt - performance.now());
        setTimeout(() => to.write(segment), roundTripMs / 2);
      }
    }
  };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port: Number(new URL(lab.plane.server).port), noDelay: true });
    const close = (): void => void setTimeout(() => [near, far].forEach((socket) => socket.destroy()), roundTripMs);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    // TCP's own handshake is a round trip that loopback would skip.
    sleep(roundTripMs)
      .then(() => Promise.race([carry(near, far, up!), carry(far, near, down!)]))
      .then(close, close);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = await lab.folder({ kubeconfig: kubeconfigText({ ...lab.plane, server: address }) });
  return {
    kubeconfig: join(folder, 'kubeconfig'),
    bytesReceived: () => down!.bytes,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
