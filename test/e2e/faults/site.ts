import { randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { lab } from '../../support/lab.js';

const template = `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  fixed: always
  mode: {{ .Values.mode }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  allocateLoadBalancerNodePorts: false
  {{- with .Values.ip }}
  loadBalancerIP: {{ . }}
  {{- end }}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:{{ .Values.mode }}"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "only-{{ .Values.side }}"}
data: {mode: {{ .Values.mode }}}
`;

let chart;
const models = new Map();

export const decodeRecord = (text) => gunzipSync(Buffer.from(atob(text), 'base64')).toString();
export const encodeRecord = (json) => btoa(gzipSync(json).toString('base64'));

const collectionOf = (kind, namespace) =>
  `/${kind === 'Deployment' ? 'apis/apps/v1' : 'api/v1'}/namespaces/${namespace}/${kind.toLowerCase()}s`;

export const newName = (prefix) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** What each runbook is asked. `finish-upgrade` then updates two objects, creates one and deletes one. */
export const requests = {
  'restore-field': ['object=Service/web', 'field=spec.loadBalancerIP'],
  reapply: ['object=ConfigMap/settings'],
  'finish-upgrade': [],
};
export const runbooks = Object.keys(requests);

/** The one value of an object that the chart varies. */
const valueOf = ({ data, spec }) =>
  data?.mode ?? spec?.loadBalancerIP ?? spec?.template?.spec.containers[0].image ?? null;
const valuesOf = (objects) =>
  Object.fromEntries(objects.map((object) => [`${object.kind}/${object.metadata.name}`, valueOf(object)]));

/** One release in a namespace of its own. It is read here without any of Kedge's code. */
export class Site {
  /** Objects that Helm by itself leaves behind. */
  orphans = [];

  /** `backstage` is a proxy that Kedge does not use, so that the test's own calls are not counted. */
  constructor(backstage, runbook, major, namespace = newName('fault')) {
    Object.assign(this, { backstage, runbook, major, namespace, release: `${namespace}/app` });
    this.words = ['run', runbook, this.release, ...requests[runbook]];
  }

  /** Copies, field owners and all, what real Helm staged once. That costs a fraction of staging it again. */
  async stage() {
    const { namespace, runbook, major, backstage } = this;
    const key = `${runbook} ${major}`;
    if (!models.has(key)) models.set(key, new Site(backstage, runbook, major).stageWithHelm());
    const model = await models.get(key);
    const move = (text) => text.replaceAll(model.namespace, namespace);
    await this.api('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const copies = model.objects.map(async (original) => {
      const { metadata: all, status, ...body } = JSON.parse(move(JSON.stringify(original)));
      const { uid, resourceVersion, managedFields, ...metadata } = all;
      if (body.kind === 'Service') Object.assign(body.spec, { clusterIP: undefined, clusterIPs: undefined });
      if (body.kind === 'Secret') body.data.release = encodeRecord(move(decodeRecord(body.data.release)));
      const path = collectionOf(body.kind, namespace);
      await this.api('POST', `${path}?fieldManager=helm`, { ...body, metadata });
      if (body.kind !== 'Secret') await this.api('PATCH', `${path}/${metadata.name}`, { metadata: { managedFields } });
    });
    await Promise.all(copies);
    this.before = model.before;
    return this;
  }

  /** Writes two revisions, and leaves the release in need of the runbook. */
  async stageWithHelm() {
    const { namespace, runbook, backstage } = this;
    await this.api('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const first = { mode: 'one', side: 'old', ip: '203.0.113.1' };
    expect(await this.deploy('install', first)).toMatchObject({ code: 0 });
    if (runbook === 'finish-upgrade') {
      const at = ({ write, summary }) => write && !summary.includes('secrets');
      const refusals = ['settings', 'only-new', 'deployments'].map((object) =>
        backstage.inject(namespace, { at: (each) => at(each) && each.summary.includes(object), effect: 403 }),
      );
      const failed = await this.deploy('upgrade', { ...first, mode: 'two', side: 'new' }, backstage.kubeconfig);
      for (const trap of refusals) trap.heal();
      expect(failed.stderr).toContain('The lab answered 403');
    } else {
      const ip = runbook === 'restore-field' ? '' : first.ip;
      expect(await this.deploy('upgrade', { ...first, mode: 'two', ip })).toMatchObject({ code: 0 });
    }
    if (runbook === 'reapply')
      await this.api('PATCH', `/api/v1/namespaces/${namespace}/configmaps/settings`, { data: { mode: null } });
    return { namespace, objects: await this.list(), before: await this.read() };
  }

  helm(verb, args = [], kubeconfig = lab.plane.kubeconfig) {
    return lab.tryHelm(this.major, [verb, 'app', ...args, '-n', this.namespace], { KUBECONFIG: kubeconfig });
  }

  async deploy(verb, values, kubeconfig) {
    const set = Object.entries(values).map(([key, value]) => `--set=${key}=${value}`);
    return this.helm(verb, [await (chart ??= lab.chart(template)), '--disable-openapi-validation', ...set], kubeconfig);
  }

  /** It changes every field that a runbook writes. */
  upgrade(mode = 'next', ip = '203.0.113.9') {
    return this.deploy('upgrade', { mode, side: mode, ip });
  }

  async api(method, path, body) {
    const headers = { 'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' };
    const response = await fetch(this.backstage.url + path, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.json();
  }

  async list() {
    const lists = ['Secret', 'ConfigMap', 'Service', 'Deployment'].map(async (kind) =>
      (await this.api('GET', collectionOf(kind, this.namespace))).items.map((item) => ({ ...item, kind })),
    );
    return (await Promise.all(lists)).flat();
  }

  async read() {
    const all = await this.list();
    const objects = all.filter(({ kind }) => kind !== 'Secret');
    const ownedBy = (owner) => all.filter(({ metadata }) => metadata.labels?.owner === owner);
    const records = ownedBy('helm')
      .map(({ metadata, data }) => {
        const record = JSON.parse(decodeRecord(data.release));
        expect(metadata.labels.status).toBe(record.info.status);
        return record;
      })
      .sort((a, b) => a.version - b.version);
    const deployed = records.findLast(({ info }) => info.status === 'deployed');
    return {
      history: records.map(({ version, info }) => `${version} ${info.status}`),
      recorded: deployed ? valuesOf(parseAllDocuments(deployed.manifest).flatMap((each) => each.toJS() ?? [])) : {},
      live: valuesOf(objects),
      claims: JSON.stringify(objects.map(({ metadata }) => metadata.managedFields)).match(/kedge-\w+/g),
      journals: ownedBy('kedge').map(({ metadata }) => metadata.labels.state),
    };
  }

  /** One deployed revision that is the newest, nothing pending, and live objects that match it. */
  async expectSound() {
    const now = await this.read();
    expect(now.history.filter((entry) => /deployed|pending|uninstall/.test(entry))).toEqual([
      expect.stringMatching(/deployed/),
    ]);
    expect(now.history.at(-1)).toMatch(/deployed/);
    const orphans = this.orphans.filter((name) => !(name in now.recorded));
    expect(Object.fromEntries(Object.entries(now.live).filter(([name]) => !orphans.includes(name)))).toEqual(
      now.recorded,
    );
    expectNoTrace(now);
    return now;
  }

  /** The run is wholly applied or wholly gone, as it says, and Helm works afterwards. */
  async expectEnded(state) {
    if (state === 'succeeded') {
      const { history, live } = await this.expectSound();
      expect(history).toHaveLength(this.runbook === 'reapply' ? 2 : 3);
      expect(live).toMatchObject({ 'Service/web': '203.0.113.1', 'ConfigMap/settings': 'two' });
    } else {
      expect(['reverted', 'stale']).toContain(state);
      const now = await this.read();
      expect(now).toMatchObject({ history: this.before.history });
      expect(now.live).toEqual(this.before.live);
      expectNoTrace(now);
    }
    await this.expectUpgradable();
  }

  async expectUpgradable() {
    expect(await this.upgrade()).toMatchObject({ code: 0 });
    await this.expectSound();
  }
}

export function expectNoTrace({ claims, journals }) {
  expect(claims).toBeNull();
  expect(journals).not.toContain('running');
}
