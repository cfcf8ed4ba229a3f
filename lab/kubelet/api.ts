import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlaneAddress } from '../control-plane.js';

/** The few requests that the played parts make of the API server. */
export class NodeApi {
  private readonly agent: Agent;
  private closed = false;

  constructor(private readonly plane: ControlPlaneAddress) {
    this.agent = new Agent({ keepAlive: true, ca: readFileSync(plane.certificateAuthority) });
  }

  /** Undefined if the object is gone, was replaced, or exists already. Retries while the server is busy. */
  async send<T>(method: 'GET' | 'POST' | 'PATCH' | 'DELETE', path: string, body?: object): Promise<T | undefined> {
    for (let attempt = 1; !this.closed; attempt++) {
      try {
        const response = await this.open(method, path, body);
        const [status, answer] = [response.statusCode!, await text(response)];
        if (status < 300) return JSON.parse(answer) as T;
        if (status === 404 || status === 409 || /being terminated|metadata\.uid/.test(answer)) return undefined;
        throw new Error(`${method} ${path}: ${answer}`);
      } catch (error) {
        if (attempt === 5) throw error;
        await sleep(200 * attempt, undefined, { ref: false });
      }
    }
    return undefined;
  }

  /** Reports every object, then every change, until closed. An object may be reported twice. */
  watch<T>(path: string, changed: (object: T, deleted: boolean) => Promise<unknown> | void): void {
    const follow = async (): Promise<void> => {
      // Without a version, the server waits for its cache to catch up with etcd, which this etcd may never confirm.
      const query = 'watch=1&resourceVersion=0&timeoutSeconds=86400';
      const response = await this.open('GET', `${path}${path.includes('?') ? '&' : '?'}${query}`);
      for await (const line of createInterface(response)) {
        const { type, object } = JSON.parse(line) as { type?: string; object: T };
        if (type && type !== 'ERROR') changed(object, type === 'DELETED')?.catch((error) => this.report(error));
      }
    };
    void (async () => {
      while (!this.closed) {
        await follow().catch(() => {});
        await sleep(200, undefined, { ref: false });
      }
    })();
  }

  report(error: unknown): void {
    if (!this.closed && (error as Error).name !== 'AbortError') console.error('The played kubelet failed:', error);
  }

  close(): void {
    this.closed = true;
    this.agent.destroy();
  }

  private async open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const payload = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${this.plane.token}`,
      'user-agent': 'kubelet',
      'content-type': method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload),
    };
    const sent = request(this.plane.server + path, { method, headers, agent: this.agent });
    const [response] = await once(sent.on('error', () => {}).end(payload), 'response');
    return response as IncomingMessage;
  }
}
