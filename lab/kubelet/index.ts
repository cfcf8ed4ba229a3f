import { EventEmitter } from 'node:events';
import type { KubernetesObject, V1Pod } from '@kubernetes/client-node';
import type { ControlPlaneAddress } from '../control-plane.js';
import { NodeApi } from './api.js';
import { nodeAddress, nodeName } from './pod-status.js';
import { PodWorker } from './pod-worker.js';
import { startKubeletServer } from './server.js';
import { startStorage } from './storage.js';

/** One node with a played kubelet and played disks. No container runs: see `behavior.ts`. */
export async function startKubelet(plane: ControlPlaneAddress): Promise<{ stop(): void }> {
  const api = new NodeApi(plane);
  const workers = new Map<string, PodWorker>();
  const server = await startKubeletServer(
    plane.folder,
    (namespace, name) => workers.get(`${namespace}/${name}`)?.status,
  );
  await api.send('POST', '/api/v1/nodes', node(server.port));
  await startStorage(api);

  const configChanges = new EventEmitter().setMaxListeners(0);
  for (const path of ['/api/v1/configmaps', '/api/v1/secrets?fieldSelector=type!=helm.sh/release.v1']) {
    api.watch<KubernetesObject>(path, ({ metadata }) => void configChanges.emit(`in ${metadata!.namespace}`));
  }

  let started = 0;
  api.watch<V1Pod>(`/api/v1/pods?fieldSelector=spec.nodeName=${nodeName}`, async (pod, deleted) => {
    const { namespace, name, uid, deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata!;
    const key = `${namespace}/${name}`;
    if (deleted || workers.get(key)?.pod.metadata!.uid !== uid) {
      workers.get(key)?.stop();
      workers.delete(key);
    }
    if (deleted) return;
    const known = workers.get(key);
    const worker = known ?? new PodWorker(api, pod, plane.folder, configChanges);
    workers.set(key, worker);
    if (deletionTimestamp) await worker.terminate(deletionGracePeriodSeconds);
    else if (!known) await worker.run(podAddress(++started));
  });

  return {
    stop() {
      api.close();
      server.stop();
      for (const worker of workers.values()) worker.stop();
    },
  };
}

/** EndpointSlices refuse loopback addresses. This range is reserved for tests, and `server.ts` keeps it from being dialled. */
function podAddress(count: number): string {
  return `198.18.${Math.floor(count / 250) % 256}.${(count % 250) + 1}`;
}

function node(port: number): object {
  const capacity = { cpu: '1000', memory: '4Ti', 'ephemeral-storage': '100Ti', pods: '10000' };
  const labels = { 'kubernetes.io/hostname': nodeName, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
  return {
    metadata: { name: nodeName, labels },
    status: {
      capacity,
      allocatable: capacity,
      addresses: [{ type: 'InternalIP', address: nodeAddress }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      conditions: [
        { type: 'Ready', status: 'True', reason: 'KubeletReady', message: 'kubelet is posting ready status' },
      ],
    },
  };
}
