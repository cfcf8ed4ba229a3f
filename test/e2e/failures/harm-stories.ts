import { join } from 'node:path';
import type { ExpectStatic } from 'vitest';
import type { HelmMajor } from '../../../lab/lab.js';
import { podLab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';
import { charts } from './harm-chart.js';

const user = terminalUser({ kubeconfig: podLab.plane.kubeconfig });

type Chart = keyof typeof charts;
type Story = (shop: Awaited<ReturnType<typeof shopOn>>, expect: ExpectStatic) => Promise<void>;

const aboveInfo = ({ findings }) => findings.filter(({ severity }) => severity !== 'info');
const codesOf = (findings) => findings.map(({ code }) => code);

/** Release `shop` in a new namespace. `values` is the argument of `--set`. */
async function shopOn(major: HelmMajor) {
  const namespace = await podLab.namespace('harm');
  const helm = (...args) => podLab.helm(major, [...args, '-n', namespace]);
  const inputs = async (values: string, chart: Chart) => ['shop', await podLab.folder(charts[chart]), '--set', values];
  const shop = {
    namespace,
    helm,
    kubectl: (...args) => podLab.kubectl(['-n', namespace, ...args]),
    get: (object) => podLab.get(namespace, object),
    deploy: async (values: string, chart: Chart = 'plain', ...flags: string[]) =>
      helm('upgrade', '--install', ...(await inputs(values, chart)), '--disable-openapi-validation', ...flags),
    explain: async () => aboveInfo(await user.explain(`${namespace}/shop`)),
    /** Deploys, and gives what preflight said beforehand. */
    async predictAndDeploy(values: string, chart: Chart = 'plain') {
      const folder = await podLab.folder({ 'next.yaml': await helm('template', ...(await inputs(values, chart))) });
      const prediction = await user.command('preflight', `${namespace}/shop`, '--against', join(folder, 'next.yaml'));
      await shop.deploy(values, chart);
      return aboveInfo(prediction);
    },
  };
  return shop;
}

export async function play(story: Story, major: HelmMajor, expect: ExpectStatic): Promise<void> {
  const shop = await shopOn(major);
  await story(shop, expect);
  await shop.kubectl('delete', 'namespace', shop.namespace, '--wait=false');
}

const exposed = 'ingress.enabled=true,ingress.host=shop.example.com';
const chosen = 'database.enabled=true,database.password=first-choice';

/** Each holds a prediction against what the upgrade then does, and against what explain says of it. */
export const stories = {
  async 'a forgotten values file'(shop, expect) {
    const values = `${exposed},replicas=2,resources.limits.memory=64Mi`;
    await shop.deploy(values);
    expect(codesOf(await shop.predictAndDeploy('tag=2.0'))).toEqual(['values-lost']);
    expect(await shop.kubectl('get', 'ingresses', '-o=name')).toBe('');
    expect((await shop.get('deployment/web')).spec.replicas).toBe(1);
    const lost = { code: 'values-lost', severity: 'critical', subject: 'revision 2' };
    expect(await shop.explain()).toMatchObject([{ ...lost, remedy: { runbook: 'rollback' } }]);
    await shop.deploy('tag=2.1');
    expect(await shop.explain()).toMatchObject([{ ...lost, remedy: { runbook: 'restore-field' } }]);
    await shop.deploy(values, 'plain', '--reuse-values');
    expect(await shop.explain()).toEqual([]);
  },

  async 'a key that the chart renamed'(shop, expect) {
    await shop.deploy('replicas=2');
    expect(codesOf(await shop.predictAndDeploy('replicas=2', 'renamedKey'))).toEqual(['replicas-fell']);
    expect((await shop.get('deployment/web')).spec.replicas).toBe(1);
    expect(await shop.explain()).toMatchObject([
      { code: 'values-unread', evidence: expect.arrayContaining([expect.stringContaining('probably replicaCount')]) },
    ]);
    await shop.deploy('replicaCount=2', 'renamedKey');
    expect(await shop.explain()).toEqual([]);
  },

  async 'a password drawn anew'(shop, expect) {
    const password = async () => (await shop.get('secret/login')).data.password;
    await shop.deploy('database.enabled=true');
    const first = await password();
    const predicted = await shop.predictAndDeploy('database.enabled=true');
    const second = await password();
    expect(second).not.toBe(first);
    const found = await shop.explain();
    const regenerated = [{ code: 'secret-regenerated', severity: 'critical', subject: 'Secret/login' }];
    expect([predicted, found]).toMatchObject([regenerated, regenerated]);
    for (const secret of [first, second, atob(first), atob(second)])
      expect(JSON.stringify([predicted, found])).not.toContain(secret);
    await user.fix(found[0]);
    expect(await password()).toBe(first);
    expect(codesOf(await shop.explain())).not.toContain('secret-regenerated');
  },

  async "a claim that is named as the chart's existing one"(shop, expect) {
    await shop.deploy('persistence.enabled=true');
    await shop.kubectl('rollout', 'status', 'deployment/web');
    const { volumeName } = (await shop.get('pvc/files')).spec;
    expect(await shop.predictAndDeploy('persistence.enabled=true,persistence.existingClaim=files')).toMatchObject([
      { code: 'field-dropped', subject: 'PersistentVolumeClaim/files' },
    ]);
    expect((await shop.get('pvc/files')).metadata.deletionTimestamp).toBeDefined();
    const found = await shop.explain();
    expect(found).toMatchObject([{ code: 'object-deleted', severity: 'critical', remedy: null }]);

    // The advice, followed to the letter, saves the volume.
    const [retain, free] = [...found[0].advice.matchAll(/kubectl (patch pv \S+ -p) '(.*?)'/g)].map(
      ([, words, patch]) => [...words.split(' '), patch],
    );
    await shop.kubectl(...retain!);
    await shop.kubectl('delete', 'pods', '--all', '--wait=false');
    await expect.poll(async () => (await shop.get(`pv/${volumeName}`)).status.phase).toBe('Released');
    await expect.poll(shop.explain).toMatchObject([{ summary: expect.stringContaining('still on the volume') }]);
    await shop.kubectl(...free!);
    await shop.deploy('persistence.enabled=true');
    await expect.poll(async () => (await shop.get('pvc/files')).spec.volumeName).toBe(volumeName);
    await expect.poll(shop.explain).toEqual([]);
    await shop.kubectl('delete', 'pv', volumeName, '--wait=false');
  },

  async 'a renamed StatefulSet'(shop, expect) {
    await shop.deploy(chosen);
    await shop.kubectl('rollout', 'status', 'statefulset/db');
    expect(codesOf(await shop.predictAndDeploy(`${chosen},database.name=ledger`))).toEqual(['data-left-behind']);
    await expect.poll(() => shop.kubectl('get', 'pvc', '-o=name')).toMatch(/data-db-0.*data-ledger-0/s);
    expect(await shop.explain()).toMatchObject([
      { code: 'data-left-behind', summary: expect.stringContaining('data-db-0') },
    ]);
  },

  async 'changes that the values ask for'(shop, expect) {
    const kept = `${exposed},persistence.enabled=true,persistence.keep=true,webhook.enabled=true,${chosen}`;
    await shop.deploy(`${kept},workers=8`);
    const changes = 'tag=2.0,ingress.name=shop,persistence.existingClaim=files,database.password=second-choice';
    // The database's pod does keep the old password until it restarts.
    const ofHarm = (findings) => codesOf(findings).filter((code) => code !== 'config-not-loaded');
    expect(ofHarm(await shop.predictAndDeploy(`${kept},${changes}`, 'next'))).toEqual([]);
    expect((await shop.get('pvc/files')).metadata.deletionTimestamp).toBeUndefined();
    expect(ofHarm(await shop.explain())).toEqual([]);
    await shop.kubectl('delete', 'validatingwebhookconfiguration', shop.namespace);
  },
} satisfies Record<string, Story>;

export const moreStories = {
  async 'values dropped by --reset-values, and a rollback'(shop, expect) {
    await shop.deploy(`${exposed},replicas=2`);
    await shop.helm('upgrade', 'shop', await podLab.folder(charts.plain), '--reset-values');
    const found = await shop.explain();
    expect(codesOf(found)).toEqual(['values-lost']);
    await user.fix(found[0]);
    expect(await shop.kubectl('get', 'ingresses', '-o=name')).toContain('web');
    expect(await shop.explain()).toEqual([]);
  },

  async 'lost values and a tag that does not exist, as two causes'(shop, expect) {
    await shop.deploy(`${exposed},resources.limits.memory=64Mi`);
    await shop.deploy('tag=missing');
    await podLab.podWaiting(shop.namespace, 'ImagePullBackOff');
    expect(codesOf(await shop.explain()).sort()).toEqual(['values-lost', 'workload-failing']);
  },

  async 'a new password and clients that crash, as one cause'(shop, expect) {
    await shop.deploy('database.enabled=true');
    await shop.deploy('database.enabled=true,tag=crash');
    await podLab.podWaiting(shop.namespace, 'CrashLoopBackOff');
    expect(await shop.explain()).toMatchObject([
      { code: 'secret-regenerated', evidence: expect.arrayContaining([expect.stringContaining('Deployment/web')]) },
    ]);
  },

  async 'a password that the chart looks up'(shop, expect) {
    await shop.deploy('database.enabled=true', 'withLookup');
    const { data } = await shop.get('secret/login');
    expect(await shop.predictAndDeploy('database.enabled=true,tag=2.0', 'withLookup')).toEqual([]);
    expect((await shop.get('secret/login')).data).toEqual(data);
    expect(await shop.explain()).toEqual([]);
  },

  async 'a CRD that left the templates'(shop, expect) {
    const name = `orders.${shop.namespace}.example.com`;
    await shop.deploy('crds.enabled=true');
    const subject = `CustomResourceDefinition/${name}`;
    expect(await shop.predictAndDeploy('crds.enabled=true', 'withoutCrd')).toMatchObject([{ subject }]);
    await expect.poll(() => shop.kubectl('get', 'crd', name, '--ignore-not-found')).toBe('');
    expect(await shop.explain()).toMatchObject([{ code: 'object-deleted', subject, remedy: null }]);
  },

  async 'a count that left the manifest'(shop, expect) {
    await shop.deploy('replicas=3');
    expect(codesOf(await shop.predictAndDeploy('replicas=3', 'withoutCount'))).toEqual(['replicas-fell']);
    expect((await shop.get('deployment/web')).spec.replicas).toBe(1);
    expect(await shop.explain()).toMatchObject([{ summary: expect.stringContaining('from 3 replicas to 1') }]);
  },

  async 'an autoscaler that is switched on'(shop, expect) {
    await shop.deploy('replicas=4');
    expect(await shop.predictAndDeploy('replicas=4,autoscaling.enabled=true')).toMatchObject([
      { subject: 'Deployment/web' },
    ]);
    expect((await shop.get('deployment/web')).spec.replicas).toBe(1);
    expect(codesOf(await shop.explain())).toEqual(['replicas-fell']);
    await shop.kubectl('scale', 'deployment/web', '--replicas=4');
    expect(await shop.explain()).toEqual([]);
  },

  async 'features that are switched off'(shop, expect) {
    await shop.deploy(`${exposed},replicas=3,persistence.enabled=true,crds.enabled=true`);
    await shop.deploy('ingress.enabled=false,replicas=1,persistence.enabled=false,crds.enabled=false');
    expect(await shop.explain()).toEqual([]);
  },
} satisfies Record<string, Story>;
