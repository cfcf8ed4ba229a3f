import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, startDaemon, waitFor } from './processes.js';
import { tools } from './tools.js';

/** An alert as Prometheus sends it. With an `endsAt` in the past, it is resolved. */
export interface PostedAlert {
  labels: Record<string, string>;
  annotations?: Record<string, string>;
  startsAt?: string;
  endsAt?: string;
}

export interface Alertmanager {
  post(...alerts: PostedAlert[]): Promise<void>;
  log(): Promise<string>;
  stop(): Promise<void>;
}

/** A real Alertmanager on loopback, which sends everything to `receiver`, and repeats a firing alert every few seconds. */
export async function startAlertmanager(receiver: { name: string }): Promise<Alertmanager> {
  const folder = await mkdtemp(join(tmpdir(), 'kedge-alertmanager-'));
  const [config, log] = [join(folder, 'alertmanager.yml'), join(folder, 'alertmanager.log')];
  const timing = { group_wait: '1s', group_interval: '2s', repeat_interval: '4s' };
  const route = { receiver: receiver.name, group_by: ['alertname', 'namespace'], ...timing };
  await writeFile(config, JSON.stringify({ route, receivers: [receiver] }));
  const address = `127.0.0.1:${await freePort()}`;
  // Without the empty cluster address, it listens for peers on every interface.
  const flags = [`--web.listen-address=${address}`, '--cluster.listen-address=', '--log.level=debug'];
  const daemon = startDaemon(
    tools.alertmanager,
    [`--config.file=${config}`, `--storage.path=${folder}`, ...flags],
    log,
  );
  await waitFor('Alertmanager', async () => {
    if (daemon.process.exitCode !== null) throw new Error(`Alertmanager exited:\n${await readFile(log, 'utf8')}`);
    return (await fetch(`http://${address}/-/ready`).catch(() => undefined))?.ok;
  });
  return {
    async post(...alerts) {
      const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(alerts) };
      const response = await fetch(`http://${address}/api/v2/alerts`, request);
      if (!response.ok) throw new Error(`Alertmanager answered ${response.status}: ${await response.text()}`);
    },
    log: () => readFile(log, 'utf8'),
    async stop() {
      await daemon.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
