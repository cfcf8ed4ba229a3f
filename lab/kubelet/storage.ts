import type { V1PersistentVolume, V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { NodeApi } from './api.js';

const labProvisioner = 'disk.lab.example';
const volumes = '/api/v1/persistentvolumes';
const classes = '/apis/storage.k8s.io/v1/storageclasses';

/** Plays a CSI driver for every StorageClass that names it: `standard`, the default, can grow, and `fixed` cannot. */
export async function startStorage(api: NodeApi): Promise<void> {
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  const driver = { provisioner: labProvisioner };
  await api.send('POST', classes, {
    metadata: { name: 'standard', annotations },
    ...driver,
    allowVolumeExpansion: true,
  });
  await api.send('POST', classes, { metadata: { name: 'fixed' }, ...driver });

  api.watch<V1PersistentVolumeClaim>('/api/v1/persistentvolumeclaims', async (claim, deleted) => {
    if (deleted || claim.metadata!.annotations?.['volume.kubernetes.io/storage-provisioner'] !== labProvisioner) return;
    await (claim.spec!.volumeName ? resize(api, claim) : provision(api, claim));
  });
  api.watch<V1PersistentVolume>(volumes, async ({ metadata, spec, status }) => {
    const unwanted = status?.phase === 'Released' && spec!.persistentVolumeReclaimPolicy === 'Delete';
    if (unwanted && spec!.csi?.driver === labProvisioner && !metadata!.deletionTimestamp) {
      await api.send('DELETE', `${volumes}/${metadata!.name}`);
    }
  });
}

async function provision(api: NodeApi, { metadata, spec }: V1PersistentVolumeClaim): Promise<void> {
  const { name, namespace, uid } = metadata!;
  const { accessModes, storageClassName, volumeMode, resources } = spec!;
  const storageClass = await api.send<{ reclaimPolicy: string }>('GET', `${classes}/${storageClassName}`);
  await api.send('POST', volumes, {
    metadata: { name: `pvc-${uid}`, annotations: { 'pv.kubernetes.io/provisioned-by': labProvisioner } },
    spec: {
      ...{ accessModes, storageClassName, volumeMode, capacity: resources!.requests },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      csi: { driver: labProvisioner, volumeHandle: uid },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy,
    },
  });
}

async function resize(api: NodeApi, { metadata, spec, status }: V1PersistentVolumeClaim): Promise<void> {
  const capacity = spec!.resources!.requests!;
  if (status?.phase !== 'Bound' || status.capacity?.storage === capacity.storage) return;
  await api.send('PATCH', `${volumes}/${spec!.volumeName}`, { spec: { capacity } });
  const path = `/api/v1/namespaces/${metadata!.namespace}/persistentvolumeclaims/${metadata!.name}/status`;
  await api.send('PATCH', path, { status: { capacity } });
}
