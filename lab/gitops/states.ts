import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { setField } from '../../src/model/manifest/fields.js';
import { dig, type JsonObject, listAt, objectAt, textAt } from '../../src/model/manifest/json.js';
import { refOf } from '../../src/model/manifest/object-ref.js';
import { loadFleet } from '../../src/platform/clusters/fleet.js';
import { noConfig } from '../../src/platform/config/config.js';
import type { Cluster } from '../../src/platform/kube/cluster.js';
import { writeFiles } from '../files.js';
import { installFluxCrds } from '../incidents/flux-crds.js';
import type { Lab } from '../lab.js';
import { projectRoot } from '../tools.js';
import { ARGOCD_NAMESPACE, installArgoCdCrds } from './argocd.js';
import type { Names, Site } from './site.js';

// What the real controllers left of each incident, so that the default tier and the demo can do without them.

const FOLDER = join(projectRoot, 'lab/gitops/states');
const PLACEHOLDERS: Names = { namespace: '$TARGET', fluxNamespace: '$FLUX', name: '$NAME' };
const KEYS = Object.keys(PLACEHOLDERS) as (keyof Names)[];
const ASSIGNED = ['uid', 'resourceVersion', 'creationTimestamp', 'ownerReferences', 'finalizers'];

export async function recordState(incident: string, { lab, names, server }: Site): Promise<void> {
  const list = async (namespace: string, ...query: string[]): Promise<JsonObject[]> => {
    const found = JSON.parse(await lab.kubectl(['-n', namespace, 'get', ...query, '-o=json', '--show-managed-fields']));
    return listAt(found, 'items') as JsonObject[];
  };
  const lists = await Promise.all([
    list(names.namespace, 'secrets,configmaps,services,replicasets,deployments,jobs'),
    list(names.fluxNamespace, 'secrets,gitrepositories,helmcharts,helmreleases'),
    list(ARGOCD_NAMESPACE, 'applications', `--field-selector=metadata.name=${names.name}`),
  ]);
  const objects = lists.flat().filter((object) => refOf(object).name !== 'kube-root-ca.crt');
  const lines = objects.map((object) => JSON.stringify(portable(object)));
  const text = KEYS.reduce(
    (result, key) => result.replaceAll(names[key], () => PLACEHOLDERS[key]),
    `{"recordedAt": "${new Date().toISOString()}", "objects": [\n${lines.join(',\n')}\n]}\n`,
  );
  const neutral = text
    .replaceAll(server.url, 'https://git.example.com')
    .replaceAll(/127\.0\.0\.1:\d+/g, 'source-controller.example.com')
    .replaceAll(join(lab.plane.folder, 'flux'), '/tmp');
  await writeFiles(FOLDER, { [`${incident}.json`]: neutral });
}

/** Without what a server assigns, and with a Helm record in the clear. */
function portable(object: JsonObject): JsonObject {
  const { kind } = object;
  const release = kind === 'Secret' && textAt(object, 'data', 'release');
  const record = release && gunzipSync(Buffer.from(atob(release), 'base64')).toString();
  const ofItsOwn = { Service: ['clusterIP', 'clusterIPs'], Job: ['selector'] }[String(kind)] ?? [];
  return [
    ...ASSIGNED.map((key) => ({ path: ['metadata', key] })),
    ...ofItsOwn.map((key) => ({ path: ['spec', key] })),
    ...(kind === 'Job' ? [{ path: ['spec', 'template', 'metadata'] }, { path: ['metadata', 'labels'] }] : []),
    // The lab's own controllers write these again.
    ...(/^(apps|batch)\//.test(String(object.apiVersion)) ? [{ path: ['status'] }] : []),
    ...(kind === 'ReplicaSet' ? [{ path: ['metadata', 'managedFields'] }] : []),
    ...(record ? [{ path: ['data', 'release'], value: JSON.parse(record) as JsonObject }] : []),
  ].reduce(setField, object);
}

/** An incident's objects under these names, as if it had been staged at `now`. */
export function readState(incident: string, names: Names, now: number = Date.now()): JsonObject[] {
  const stored = readFileSync(join(FOLDER, `${incident}.json`), 'utf8');
  const shiftMs = Math.floor((now - Date.parse(JSON.parse(stored).recordedAt)) / 1000) * 1000;
  const text = KEYS.reduce((result, key) => result.replaceAll(PLACEHOLDERS[key], names[key]), stored)
    .replaceAll(/\d{4}-\d\d-\d\dT[\d:]{8}/g, (time) =>
      new Date(Date.parse(`${time}Z`) + shiftMs).toISOString().slice(0, 19),
    )
    .replaceAll(/(?<="(?:modified|created)At":")\d+/g, (seconds) => String(Number(seconds) + shiftMs / 1000));
  return (listAt(JSON.parse(text), 'objects') as JsonObject[]).map((object) => {
    const record = object.kind === 'Secret' && dig(object, 'data', 'release');
    const value = record && btoa(gzipSync(JSON.stringify(record)).toString('base64'));
    return value ? setField(object, { path: ['data', 'release'], value }) : object;
  });
}

export async function prepareForStates(lab: Lab): Promise<void> {
  await Promise.all([installFluxCrds(lab), installArgoCdCrds(lab), lab.createNamespace(ARGOCD_NAMESPACE)]);
}

/** Puts an incident on a prepared cluster that has its namespaces, and neither Flux nor Argo CD. */
export async function restoreState(lab: Lab, incident: string, names: Names): Promise<void> {
  const cluster = await openCluster(lab);
  for (const object of readState(incident, names)) {
    const ref = refOf(object);
    const { generation, managedFields, ...metadata } = objectAt(object, 'metadata');
    await cluster.create(ref, { ...object, metadata });
    if (ref.apiVersion.includes('fluxcd.io')) {
      // The new object is at its first generation.
      const status = JSON.stringify(object.status).replaceAll(
        `"observedGeneration":${generation}`,
        '"observedGeneration":1',
      );
      const { plural } = await cluster.resourceOf(ref);
      await cluster.connection.client.request({
        method: 'PATCH',
        path: `/apis/${ref.apiVersion}/namespaces/${ref.namespace}/${plural}/${ref.name}/status`,
        contentType: 'application/merge-patch+json',
        body: { status: JSON.parse(status) },
      });
    }
    if (managedFields) await cluster.patch(ref, 'merge', { metadata: { managedFields } });
  }
}

async function openCluster({ env }: Lab): Promise<Cluster> {
  return (await loadFleet(noConfig, { env })).members[0]!.open();
}
