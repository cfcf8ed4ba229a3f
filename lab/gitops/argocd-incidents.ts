import { type JsonObject, textAt } from '../../src/model/manifest/json.js';
import { objectYaml } from '../incidents/objects.js';
import { ARGOCD_API, ARGOCD_NAMESPACE } from './argocd.js';
import { IMAGE, type Site, webChart } from './site.js';

export const SELF_HEAL = { syncPolicy: { automated: { selfHeal: true } } };
/** By default a failed sync is tried five more times, over minutes. */
const AUTOMATED = { automated: {}, retry: { limit: 0 } };

export function applicationSpec({ git, names }: Site, spec: object = {}): object {
  return {
    project: 'default',
    source: { repoURL: git.url, path: 'chart', targetRevision: 'main' },
    destination: { server: 'https://kubernetes.default.svc', namespace: names.namespace },
    syncPolicy: AUTOMATED,
    ...spec,
  };
}

export function untilApplication(
  site: Site,
  test: (live: JsonObject) => unknown,
  name: string = site.names.name,
): Promise<JsonObject> {
  return site.until(ARGOCD_NAMESPACE, `application/${name}`, test);
}

/** A test of an Application whose last sync has ended in this phase, with this verdict and health. */
export function hasEnded(phase: string, verdict: string, health?: string): (live: JsonObject) => boolean {
  return (live) =>
    !live.operation &&
    textAt(live, 'status', 'operationState', 'phase') === phase &&
    textAt(live, 'status', 'sync', 'status') === verdict &&
    (health === undefined || textAt(live, 'status', 'health', 'status') === health);
}

export const isSynced = hasEnded('Succeeded', 'Synced', 'Healthy');

export function createApplication(site: Site, spec: object = {}, name: string = site.names.name): Promise<void> {
  return site.create(ARGOCD_NAMESPACE, ARGOCD_API, 'Application', name, applicationSpec(site, spec));
}

export async function deployWithArgoCd(site: Site, spec: object = {}, version: string = '1.0.0'): Promise<void> {
  await site.git.commit(webChart(version));
  await createApplication(site, spec);
  await untilApplication(site, isSynced);
}

function refresh(site: Site): Promise<void> {
  const annotations = { 'argocd.argoproj.io/refresh': 'normal' };
  return site.patch(ARGOCD_NAMESPACE, `application/${site.names.name}`, { metadata: { annotations } });
}

/** Commits, and returns once Argo CD has compared the Application with that commit. */
export async function push(site: Site, files: Record<string, string | null>): Promise<string> {
  const commit = await site.git.commit(files);
  await refresh(site);
  await untilApplication(site, (live) => textAt(live, 'status', 'sync', 'revision') === commit);
  return commit;
}

async function drift(site: Site, spec: object): Promise<void> {
  await deployWithArgoCd(site, spec);
  await site.lab.kubectl(['-n', site.names.namespace, 'scale', 'deployment/web', '--replicas=3']);
  await site.hotfix();
  await site.rolledOut();
  await untilApplication(site, hasEnded('Succeeded', 'OutOfSync', 'Healthy'));
}

/** Each leaves the cluster in a state that stays as it is. */
export const argoCdIncidents: Record<string, (site: Site) => Promise<unknown>> = {
  async 'argocd-synced'(site) {
    await deployWithArgoCd(site, SELF_HEAL);
    await push(site, webChart('1.1.0'));
    await untilApplication(site, isSynced);
  },
  'argocd-drifted': (site) =>
    drift(site, { ignoreDifferences: [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }] }),
  'argocd-server-side': (site) => drift(site, { syncPolicy: { ...AUTOMATED, syncOptions: ['ServerSideApply=true'] } }),
  async 'argocd-sync-failed'(site) {
    await deployWithArgoCd(site);
    await push(site, webChart('1.1.0', { app: 'shop' }));
    await untilApplication(site, hasEnded('Failed', 'OutOfSync'));
  },
  async 'argocd-pods-fail'(site) {
    await deployWithArgoCd(site);
    await push(site, webChart('1.1.0', { tag: '1.1.0-missing' }));
    await untilApplication(site, hasEnded('Succeeded', 'Synced', 'Progressing'));
    await site.lab.podWaiting(site.names.namespace, 'ImagePullBackOff');
  },
  async 'argocd-hook-failed'(site) {
    await deployWithArgoCd(site);
    const pod = { restartPolicy: 'Never', containers: [{ name: 'migrate', image: `${IMAGE}:crash` }] };
    const metadata = { name: 'migrate', annotations: { 'helm.sh/hook': 'pre-upgrade' } };
    const job = objectYaml('batch/v1', 'Job', metadata, { spec: { backoffLimit: 0, template: { spec: pod } } });
    await push(site, { ...webChart('1.1.0'), 'chart/templates/migrate.yaml': job });
    await untilApplication(site, hasEnded('Failed', 'OutOfSync'));
  },
  async 'argocd-render-failed'(site) {
    await deployWithArgoCd(site);
    await site.git.commit({ 'chart/templates/ingress.yaml': '{{ required "Set a hostname" .Values.hostname }}' });
    await refresh(site);
    await untilApplication(site, hasEnded('Succeeded', 'Unknown'));
  },
  async 'argocd-not-synced'(site) {
    await deployWithArgoCd(site);
    await site.patch(ARGOCD_NAMESPACE, `application/${site.names.name}`, { spec: { syncPolicy: null } });
    await push(site, { ...webChart('1.1.0'), 'chart/templates/settings.yaml': null });
    await untilApplication(site, hasEnded('Succeeded', 'OutOfSync'));
  },
  async 'argocd-took-over'(site) {
    const { name, namespace } = site.names;
    const chart = `${await site.lab.folder(webChart('1.0.0'))}/chart`;
    await site.lab.helm(3, ['install', name, chart, '-n', namespace, '--wait']);
    await deployWithArgoCd(site, SELF_HEAL, '2.0.0');
  },
};
