import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { toDriftReport } from '../../../src/analysis/drift/drift-report.js';
import { scanScope } from '../../../src/analysis/drift/scan-scope.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { readRelease } from '../../../src/sources/helm/list-releases.js';
import { runConfirmed } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';

export const readOnly = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];

export async function connect(kubeconfig = lab.plane.kubeconfig) {
  const fleet = await loadFleet(noConfig, { path: kubeconfig, env: {} });
  return fleet.members[0].open();
}

/** Sets tests up through the API, which costs far less than a kubectl process. */
export const admin = await connect();

export async function newNamespace(prefix) {
  const name = `${prefix}-${randomBytes(3).toString('hex')}`;
  const ref = { apiVersion: 'v1', kind: 'Namespace', name };
  await admin.create(ref, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  return name;
}

export async function createDefinition(definition) {
  const ref = { apiVersion: definition.apiVersion, kind: definition.kind, name: definition.metadata.name };
  await admin.create(ref, definition);
  const { group, versions, names } = definition.spec;
  await waitFor(`${ref.name} to be served`, () => admin.discovery.resource(`${group}/${versions[0].name}`, names.kind));
}

export function defineKind(group, kind, spec, version = 'v1') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return createDefinition({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  });
}

export function chartOf(objects) {
  return lab.chart(objects.map((object) => JSON.stringify(object)).join('\n---\n'));
}

/** Installs or upgrades release `app`. Validation would download every schema of the cluster, for seconds. */
export function deployArgs(namespace, chart) {
  return ['upgrade', '--install', 'app', chart, '-n', namespace, '--disable-openapi-validation'];
}

/** What `drift -o json` says of release `app`, without starting a process. */
export async function driftOf(namespace, { cluster = admin, ignore = [], showIgnored = false } = {}) {
  const release = await readRelease(cluster, namespace, 'app');
  const scope = { cluster, releases: [release], declared: [], namespace, single: true };
  const [scan] = await scanAll(scope, { ignore, includeHarmless: showIgnored });
  return toDriftReport(scan, showIgnored);
}

export async function scanAll(scope, options = { ignore: [] }) {
  const scans = [];
  for await (const scan of scanScope(scope, options)) scans.push(scan);
  return scans;
}

export function placesOf(entries) {
  return entries.map(({ object, path }) => (path ? `${object} ${path}` : object));
}

export function deployment(name, spec = {}, container = {}) {
  const labels = { app: name };
  const containers = [{ name: 'web', image: 'web:1', ...container }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } }, ...spec },
  };
}

export function configMap(name, data, namespace = undefined) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data };
}

/** Changes the live side of a chart's object, as `kubectl edit` does. */
export async function edit(home, object, patch, manager = 'kubectl-edit') {
  return admin.patch(await admin.place(refOf(object), home), 'strategic-merge', patch, { manager });
}

/** Runs a runbook on release `app`, and gives the run's id. */
export function run(runbook, namespace, inputs) {
  return succeed(['run', runbook, `${namespace}/app`, ...Object.entries(inputs).map((input) => input.join('='))]);
}

export function undo(namespace, id) {
  return succeed(['undo', id, '-n', namespace]);
}

async function succeed(args) {
  const result = await runConfirmed(args);
  expect(result.code, `${args.join(' ')}\n${JSON.stringify(result)}`).toBe(0);
  expect(result.json.state).toBe('succeeded');
  return result.json.id;
}
