import { dig, type JsonObject, listAt, textAt } from '../../src/model/manifest/json.js';
import { type Site, webChart } from './site.js';

export const FLUX_SOURCE_API = 'source.toolkit.fluxcd.io/v1';
export const FLUX_HELM_API = 'helm.toolkit.fluxcd.io/v2';

/** A test of an object whose controller has seen its spec, and reports this condition. */
export function hasCondition(type: string, status: string, reason?: string): (live: JsonObject) => boolean {
  return (live) =>
    listAt(live, 'status', 'conditions').some(
      (each) =>
        textAt(each, 'type') === type &&
        textAt(each, 'status') === status &&
        (reason === undefined || textAt(each, 'reason') === reason) &&
        dig(each, 'observedGeneration') === dig(live, 'metadata', 'generation'),
    );
}

export const isReady = hasCondition('Ready', 'True');

export function helmReleaseSpec({ names }: Site, spec: object = {}): object {
  const chart = { spec: { chart: 'chart', sourceRef: { kind: 'GitRepository', name: names.name } } };
  return { interval: '10m', targetNamespace: names.namespace, chart, ...spec };
}

export async function createSource(site: Site, spec: object = {}): Promise<void> {
  const { fluxNamespace, name } = site.names;
  const pinned = { interval: '10m', url: site.git.url, ref: { tag: '1.0.0' }, ...spec };
  await site.create(fluxNamespace, FLUX_SOURCE_API, 'GitRepository', name, pinned);
}

export function createHelmRelease(site: Site, spec: object = {}, name: string = site.names.name): Promise<void> {
  return site.create(site.names.fluxNamespace, FLUX_HELM_API, 'HelmRelease', name, helmReleaseSpec(site, spec));
}

export function untilHelmRelease(site: Site, test: (live: JsonObject) => unknown): Promise<JsonObject> {
  return site.until(site.names.fluxNamespace, `helmrelease/${site.names.name}`, test);
}

export function patchHelmRelease(site: Site, patch: object): Promise<void> {
  return site.patch(site.names.fluxNamespace, `helmrelease/${site.names.name}`, patch);
}

/** The record lies in one namespace, and the objects in another. */
export async function deployWithFlux(site: Site, spec: object = {}, files: Record<string, string> = {}): Promise<void> {
  await site.git.commit({ ...webChart('1.0.0'), ...files }, '1.0.0');
  await createSource(site);
  await createHelmRelease(site, spec);
  await untilHelmRelease(site, isReady);
}

async function declare(site: Site, spec: object, reason: string, source: object = {}): Promise<void> {
  await site.git.commit(webChart('1.0.0'), '1.0.0');
  await createSource(site, source);
  await createHelmRelease(site, spec);
  await untilHelmRelease(site, hasCondition('Ready', 'False', reason));
}

function untilFailed(site: Site, object: string): Promise<JsonObject> {
  return site.until(site.names.fluxNamespace, object, hasCondition('Ready', 'False'));
}

/** Each leaves the cluster in a state that stays as it is. */
export const fluxIncidents: Record<string, (site: Site) => Promise<unknown>> = {
  async 'flux-hotfix'(site) {
    await deployWithFlux(site);
    await site.hotfix();
    await site.rolledOut();
  },
  async 'flux-drift-rules'(site) {
    const ignore = [{ paths: ['/spec/replicas'], target: { kind: 'Deploy.*', labelSelector: 'tier notin (data)' } }];
    await deployWithFlux(site, { driftDetection: { mode: 'enabled', ignore } });
    const kubectl = (...args: string[]): Promise<string> => site.lab.kubectl(['-n', site.names.namespace, ...args]);
    await kubectl('scale', 'deployment/web', '--replicas=3');
    await kubectl('annotate', 'configmap/settings', 'helm.toolkit.fluxcd.io/driftDetection=disabled');
    await site.patch(site.names.namespace, 'configmap/settings', { data: { currency: 'USD' } });
    await kubectl('set', 'env', 'deployment/web', 'DEBUG=true');
    await site.hotfix();
    await site.rolledOut();
  },
  async 'flux-source-failed'(site) {
    await declare(site, {}, 'SourceNotReady', { ref: { tag: '9.9.9' } });
    await untilFailed(site, `gitrepository/${site.names.name}`);
  },
  async 'flux-chart-failed'(site) {
    const { fluxNamespace, name } = site.names;
    const chart = { spec: { chart: 'charts/wbe', sourceRef: { kind: 'GitRepository', name } } };
    await declare(site, { chart }, 'SourceNotReady');
    await site.until(fluxNamespace, `helmchart/${fluxNamespace}-${name}`, hasCondition('Stalled', 'True'));
  },
  async 'flux-values-missing'(site) {
    await declare(site, { valuesFrom: [{ kind: 'Secret', name: 'web-values' }] }, 'ValuesError');
  },
  async 'flux-dependency'(site) {
    await declare(site, { dependsOn: [{ name: 'db' }] }, 'DependencyNotReady');
    await createHelmRelease(site, { valuesFrom: [{ kind: 'ConfigMap', name: 'db-values' }] }, 'db');
    await site.until(site.names.fluxNamespace, 'helmrelease/db', hasCondition('Ready', 'False', 'ValuesError'));
    await untilHelmRelease(site, (live) => JSON.stringify(live.status).includes('is not ready'));
  },
  async 'flux-render-failed'(site) {
    const template = '{{ required "Set a hostname" .Values.hostname }}';
    await site.git.commit({ ...webChart('1.0.0'), 'chart/templates/ingress.yaml': template }, '1.0.0');
    await createSource(site);
    await createHelmRelease(site);
    await untilHelmRelease(site, hasCondition('Ready', 'False', 'InstallFailed'));
  },
  async 'flux-source-lost'(site) {
    await deployWithFlux(site);
    await site.patch(site.names.fluxNamespace, `gitrepository/${site.names.name}`, {
      spec: { url: `${site.git.url}-moved` },
    });
    await untilFailed(site, `gitrepository/${site.names.name}`);
  },
  async 'flux-rolled-back'(site) {
    await deployWithFlux(site, { upgrade: { timeout: '6s', remediation: { retries: 1 } } });
    await patchHelmRelease(site, { spec: { values: { tag: '1.1.0-missing' } } });
    await untilHelmRelease(site, hasCondition('Stalled', 'True'));
    await site.rolledOut();
  },
  async 'flux-upgrade-failed'(site) {
    await deployWithFlux(site);
    await patchHelmRelease(site, { spec: { values: { app: 'shop' } } });
    await untilHelmRelease(site, hasCondition('Stalled', 'True'));
  },
  async 'flux-suspended'(site) {
    await deployWithFlux(site);
    await patchHelmRelease(site, { spec: { suspend: true } });
  },
};
