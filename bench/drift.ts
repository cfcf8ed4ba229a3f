import type { ReleaseName } from '../src/model/release/marks.js';
import type { Cluster } from '../src/platform/kube/cluster.js';

const ONE_IN = 20;

/** Changes that the peer can see too. It misses hand-added fields. */
const EDITS = [
  { apiVersion: 'apps/v1', kind: 'Deployment', path: '/spec/replicas', value: 5 },
  { apiVersion: 'apps/v1', kind: 'Deployment', path: '/spec/template/spec/containers/0/image', value: 'hotfix:1' },
  { apiVersion: 'v1', kind: 'ConfigMap', path: '/data/mode', value: 'maintenance' },
  { apiVersion: 'v1', kind: 'Service', path: '/spec/ports/0/targetPort', value: 9090 },
];

export function labelOf({ namespace, name }: ReleaseName): string {
  return `${namespace}/${name}`;
}

/** Edits one field in every twentieth release, and gives their labels. */
export async function driftSome(cluster: Cluster, releases: ReleaseName[]): Promise<string[]> {
  const chosen = releases.filter((_, index) => index % ONE_IN === 0);
  for (const [index, release] of chosen.entries()) {
    const { path, value, ...type } = EDITS[index % EDITS.length]!;
    await cluster.patch({ ...type, ...release }, 'json', [{ op: 'replace', path, value }], { manager: 'kubectl-edit' });
  }
  return chosen.map(labelOf);
}

/** Adds a key to a release's ConfigMap, or removes it. An edit that is put back would keep its new owner. */
export async function setDrifted(cluster: Cluster, release: ReleaseName, drifted: boolean): Promise<void> {
  const data = { hotfix: drifted ? 'on' : null };
  await cluster.patch(
    { apiVersion: 'v1', kind: 'ConfigMap', ...release },
    'merge',
    { data },
    { manager: 'kubectl-edit' },
  );
}
