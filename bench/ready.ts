import { dig } from '../src/model/manifest/json.js';
import { refOf } from '../src/model/manifest/object-ref.js';
import type { Cluster } from '../src/platform/kube/cluster.js';
import { inParallel } from './in-parallel.js';

/** Gives each Deployment the status of a finished rollout, which is what the health checks of a wide scan read. */
export async function markReady(cluster: Cluster): Promise<void> {
  const deployments = await cluster.list(await cluster.resourceOf({ apiVersion: 'apps/v1', kind: 'Deployment' }));
  await inParallel(16, deployments, (deployment) => {
    const { namespace, name } = refOf(deployment);
    const replicas = dig(deployment, 'spec', 'replicas');
    const status = {
      observedGeneration: dig(deployment, 'metadata', 'generation'),
      ...{ replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas },
      conditions: [
        { type: 'Available', status: 'True', reason: 'MinimumReplicasAvailable' },
        { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' },
      ],
    };
    return cluster.connection.client.request({
      method: 'PATCH',
      path: `/apis/apps/v1/namespaces/${namespace}/deployments/${name}/status`,
      query: { fieldManager: 'kube-controller-manager' },
      contentType: 'application/merge-patch+json',
      body: { status },
    });
  });
}
