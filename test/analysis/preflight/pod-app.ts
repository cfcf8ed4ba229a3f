import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { waitFor } from '../../../lab/processes.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { callCommand } from '../../support/in-process.js';
import { podLab } from '../../support/lab.js';
import { secret } from '../../support/objects.js';
import { object, quota } from './objects.js';

const admin = await loadFleet(noConfig, { env: podLab.env });
export const cluster = await admin.members[0].open();

/** Release `app` in a new namespace of the lab with pods. */
export async function newApp(major) {
  const namespace = `preflight-${randomBytes(3).toString('hex')}`;
  const home = object('v1', 'Namespace', namespace);
  const place = (body) => cluster.place(refOf(body), namespace);
  const list = async (apiVersion, kind) => cluster.list(await cluster.resourceOf({ apiVersion, kind }), { namespace });
  const textOf = (objects) => objects.map((each) => JSON.stringify(each)).join('\n---\n');
  const chartOf = (objects) => podLab.chart(textOf(objects), { values: 'host: localhost' });
  const outside = [home];
  const app = {
    namespace,
    helm: (...args) => podLab.tryHelm(major, [...args, '-n', namespace]),
    deploy: async (objects, flags) =>
      app.helm('upgrade', 'app', await chartOf(objects), '--disable-openapi-validation', ...flags),
    async render(objects) {
      const text = textOf(objects);
      const rendered = text.includes('{{ ') ? (await app.helm('template', 'app', await chartOf(objects))).stdout : text;
      return join(await podLab.folder({ 'next.yaml': rendered }), 'next.yaml');
    },
    async preflight(objects, flags = [], fleet = admin) {
      const against = objects ? ['--against', await app.render(objects)] : [];
      const words = ['preflight', `${namespace}/app`, ...against, ...flags];
      return (await callCommand(words, { config: noConfig, fleet: async () => fleet })).json;
    },
    get: async (body) => cluster.get(await place(body)),
    async create(body) {
      const ref = await place(body);
      if (!ref.namespace) outside.push(body);
      return cluster.create(ref, body, { manager: 'kubectl-create' });
    },
    edit: async (body, patch) =>
      cluster.patch(await place(body), 'strategic-merge', patch, { manager: 'kubectl-edit' }),
    label: (labels) => app.edit(home, { metadata: { labels } }),
    pods: () => list('v1', 'Pod'),
    endpoints: async () =>
      (await list('discovery.k8s.io/v1', 'EndpointSlice')).flatMap((slice) =>
        slice.ports?.length ? (slice.endpoints ?? []) : [],
      ),
    /** All that the controllers and the kubelet report. */
    reports: async () => JSON.stringify([await list('v1', 'Event'), await app.pods()]),
    settled: () =>
      waitFor('the rollout', async () =>
        (await list('apps/v1', 'Deployment')).every(
          ({ metadata, spec, status }) =>
            status.observedGeneration === metadata.generation &&
            [status.replicas, status.updatedReplicas, status.readyReplicas].every((count) => count === spec.replicas),
        ),
      ),
    async limit(hard) {
      await app.create(quota(hard));
      await waitFor('the quota to count', async () => (await app.get(quota(hard))).status?.used);
    },
    /** The admission plugins read from caches. */
    refusing: (body) =>
      waitFor('the rule to hold', async () =>
        cluster.create(await place(body), body, { dryRun: true }).then(
          () => false,
          () => true,
        ),
      ),
    async setStatus(status) {
      const record = secret({}, 'sh.helm.release.v1.app.v1');
      const release = JSON.parse(
        gunzipSync(Buffer.from(atob((await app.get(record)).data.release), 'base64')).toString(),
      );
      release.info.status = status;
      const stringData = { release: gzipSync(JSON.stringify(release)).toString('base64') };
      await app.edit(record, { metadata: { labels: { status } }, stringData });
    },
    remove: () =>
      Promise.all(outside.map(async (body) => cluster.delete(await place(body), (await app.get(body)).metadata))),
  };
  await cluster.create(refOf(home), home);
  await waitFor('the default ServiceAccount', () => app.get(object('v1', 'ServiceAccount', 'default')));
  return app;
}
