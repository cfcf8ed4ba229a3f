import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startKubelet } from './kubelet/index.js';
import { egressConfig } from './kubelet/server.js';
import { type Daemon, freePort, startDaemon, waitFor } from './processes.js';
import { tools } from './tools.js';

/** How to reach a running control plane. Plain data, so it can cross to test workers. */
export interface ControlPlaneAddress {
  folder: string;
  server: string;
  certificateAuthority: string;
  token: string;
  kubeconfig: string;
}

export interface ControlPlane extends ControlPlaneAddress {
  stop(): Promise<void>;
}

export interface ControlPlaneOptions {
  kubernetes?: '1.18' | '1.34';
  apiserverFlags?: string[];
  /** Adds the real controller manager and scheduler, and a node with a played kubelet. Needs 1.34. */
  pods?: boolean;
}

/** Real etcd and kube-apiserver on loopback, with no nodes and no controllers unless `pods` asks for them. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  // Another process can take a free port before the servers bind it.
  for (let attempt = 1; ; attempt++) {
    try {
      return await startOnFreePorts(options);
    } catch (error) {
      if (attempt === 3 || !String(error).includes('address already in use')) throw error;
    }
  }
}

export function kubeconfigText(cluster: Omit<ControlPlaneAddress, 'kubeconfig' | 'folder'>): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'lab',
    clusters: [
      { name: 'lab', cluster: { server: cluster.server, 'certificate-authority': cluster.certificateAuthority } },
    ],
    users: [{ name: 'lab', user: { token: cluster.token } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
  });
}

async function startOnFreePorts({ kubernetes, apiserverFlags = [], pods }: ControlPlaneOptions): Promise<ControlPlane> {
  const folder = await mkdtemp(join(tmpdir(), 'kedge-lab-'));
  const file = (name: string): string => join(folder, name);
  const [client, peer, api] = await Promise.all([freePort(), freePort(), freePort()]);
  const address = {
    folder,
    server: `https://127.0.0.1:${api}`,
    certificateAuthority: file('certs/apiserver.crt'),
    token: randomUUID(),
    kubeconfig: file('kubeconfig'),
  };
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await writeFile(file('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  await writeFile(file('tokens.csv'), `${address.token},admin,admin,system:masters\n`);
  await writeFile(address.kubeconfig, kubeconfigText(address), { mode: 0o600 });
  if (pods) await writeFile(file('egress.json'), egressConfig(folder));

  const old = kubernetes === '1.18';
  const etcdFlags = [
    `--data-dir=${file('etcd')}`,
    `--listen-client-urls=http://127.0.0.1:${client}`,
    `--advertise-client-urls=http://127.0.0.1:${client}`,
    `--listen-peer-urls=http://127.0.0.1:${peer}`,
    '--unsafe-no-fsync',
  ];
  const flags = [
    `--etcd-servers=http://127.0.0.1:${client}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--secure-port=${api}`,
    `--cert-dir=${file('certs')}`,
    `--token-auth-file=${file('tokens.csv')}`,
    '--authorization-mode=RBAC',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--service-account-key-file=${file('sa.key')}`,
    `--service-account-signing-key-file=${file('sa.key')}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    '--allow-privileged',
    // Each plugin waits for a controller that is not running: to untaint the node, or to make the default ServiceAccount.
    `--disable-admission-plugins=${pods ? 'TaintNodesByCondition' : 'ServiceAccount'}`,
    ...(pods ? [`--egress-selector-config-file=${file('egress.json')}`] : []),
    // Keeps the server from dialling a Service address for a chart's webhook or APIService.
    '--enable-aggregator-routing',
    ...(old ? ['--insecure-port=0'] : []),
    ...apiserverFlags,
  ];
  const daemons: Record<string, Daemon> = {
    apiserver: startDaemon(old ? tools.apiserver118 : tools.apiserver, flags, file('apiserver.log')),
    etcd: startDaemon(tools.etcd, etcdFlags, file('etcd.log')),
  };
  let kubelet: { stop(): void } | undefined;
  const stop = async (): Promise<void> => {
    kubelet?.stop();
    await Promise.all(Object.values(daemons).map((daemon) => daemon.stop()));
    await rm(folder, { recursive: true, force: true });
  };
  const waitForPath = (what: string, path: string): Promise<boolean> =>
    waitFor(what, async () => {
      for (const [name, daemon] of Object.entries(daemons)) {
        if (daemon.process.exitCode === null) continue;
        throw new Error(`${name} exited:\n${(await readFile(file(`${name}.log`), 'utf8')).slice(-2000)}`);
      }
      return answers(address, path);
    });
  try {
    await waitForPath('the API server', '/readyz');
    if (pods) {
      Object.assign(daemons, startControllers(address));
      kubelet = await startKubelet(address);
      await waitForPath('the controller manager', '/api/v1/namespaces/default/serviceaccounts/default');
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...address, stop };
}

function startControllers({ folder, kubeconfig, certificateAuthority }: ControlPlaneAddress): Record<string, Daemon> {
  const flags = [
    `--kubeconfig=${kubeconfig}`,
    '--secure-port=0',
    '--leader-elect=false',
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
  ];
  const managerFlags = [
    // The played kubelet sends no heartbeats, and has no disks to attach.
    '--controllers=*,-node-lifecycle-controller,-persistentvolume-attach-detach-controller',
    `--service-account-private-key-file=${join(folder, 'sa.key')}`,
    `--root-ca-file=${certificateAuthority}`,
    // By default it makes this folder under /usr.
    `--flex-volume-plugin-dir=${join(folder, 'volume-plugins')}`,
  ];
  return {
    controllers: startDaemon(tools.controllerManager, [...flags, ...managerFlags], join(folder, 'controllers.log')),
    scheduler: startDaemon(tools.scheduler, flags, join(folder, 'scheduler.log')),
  };
}

function answers({ server, token }: ControlPlaneAddress, path: string): Promise<boolean> {
  return new Promise((resolve) => {
    // The server has not written its certificate yet.
    const options = { rejectUnauthorized: false, agent: false, headers: { authorization: `Bearer ${token}` } };
    get(server + path, options, (response) => resolve(response.resume().statusCode === 200)).on('error', () =>
      resolve(false),
    );
  });
}
