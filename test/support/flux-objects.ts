import { refOf } from '../../src/model/manifest/object-ref.js';
import { admin } from '../analysis/drift/support.js';

export const SHA = '0123456789abcdef0123456789abcdef01234567';
export const DIGEST = `sha256:${'ab'.repeat(32)}`;

export function fluxLabels(controller, namespace, name) {
  return { [`${controller}.toolkit.fluxcd.io/name`]: name, [`${controller}.toolkit.fluxcd.io/namespace`]: namespace };
}

const object = (apiVersion, kind, metadata, spec) => ({
  apiVersion,
  kind,
  metadata,
  spec: { interval: '10m', ...spec },
});

export function source(kind, metadata, spec = {}) {
  const url = `${kind === 'OCIRepository' ? 'oci' : 'https'}://example.com/${metadata.name}`;
  return object('source.toolkit.fluxcd.io/v1', kind, metadata, { ...(kind !== 'HelmChart' && { url }), ...spec });
}

export const helmRelease = (metadata, spec) => object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', metadata, spec);

export const kustomization = (metadata, name) =>
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', metadata, {
    prune: true,
    sourceRef: { kind: 'GitRepository', name },
  });

export const chartFrom = (kind, name, spec = {}) => ({
  chart: { spec: { chart: 'app', sourceRef: { kind, name }, ...spec } },
});

export function createAll(namespace, objects, cluster = admin) {
  return Promise.all(objects.map((body) => cluster.create({ ...refOf(body), namespace }, body, { manager: 'lab' })));
}

/** Writes a custom resource's status, as its controller would. */
export async function reportStatus(live, status, cluster = admin) {
  const { apiVersion, namespace, name } = refOf(live);
  const { plural } = await cluster.resourceOf(refOf(live));
  await cluster.connection.client.request({
    method: 'PATCH',
    path: `/apis/${apiVersion}/namespaces/${namespace}/${plural}/${name}/status`,
    contentType: 'application/merge-patch+json',
    body: { status },
  });
}

export async function reportArtifact(live, revision, cluster = admin) {
  const { generation } = (await cluster.get(refOf(live))).metadata;
  const artifact = { revision, path: 'a', url: 'a', digest: DIGEST, lastUpdateTime: '2026-01-01T00:00:00Z' };
  await reportStatus(live, { artifact, observedGeneration: generation }, cluster);
}
