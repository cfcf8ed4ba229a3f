import { z } from 'zod';
import { unique } from '../../base/collections.js';
import { refusal, suggest } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { dig, type JsonObject, listAt, objectAt, textAt, type Value } from '../../model/manifest/json.js';
import { formatObject, groupOf } from '../../model/manifest/object-ref.js';
import type { Revision } from '../../sources/helm/revision.js';
import { type StoredCrd, storedCrds } from '../../sources/helm/stored-crds.js';
import type { Planner } from '../engine/plan/planner.js';
import { defineAction } from './action.js';

export const updateCrd = defineAction({
  name: 'update-crd',
  summary: "Gives a CRD the versions that the `crds/` folder of the newest revision's chart has, or creates it.",
  parameters: z.strictObject({
    crd: z.string().describe('Its name, such as `scrapers.example.com`.'),
    dropFields: z.boolean().default(false).describe('Go ahead although the new schema lacks fields of the live one.'),
  }),
  whenUndone:
    'This brings the incident back: the CRD has its old schema again, so the server refuses or drops the new fields.',
  async plan({ crd, dropFields }, planner) {
    const newest = await planner.revision(planner.release.newest.number);
    const stored = findCrd(newest, crd);
    const subject = await planner.read(stored.ref);
    if (subject.live) {
      const kept = new Set(fieldsOfCrd(stored.body));
      const lost = fieldsOfCrd(subject.live).filter((field) => !kept.has(field));
      if (lost.length > 0 && !dropFields) {
        throw refusal(
          `${stored.file} lacks ${listOf(lost)}, which the cluster's CRD has. The server would drop that from every object of this kind.`,
          'Check that the chart is not older than the CRD. If nothing uses those fields, add dropFields=true.',
        );
      }
      if (lost.length > 0) planner.warn(`The server will drop ${listOf(lost)} from every object of this kind.`);
      const edit = { path: ['spec', 'versions'], value: dig(stored.body, 'spec', 'versions') };
      if (!(await planner.update(subject, [edit], { override: true, adopts: true })))
        return planner.warn(`${crd} already matches ${stored.file}.`);
    } else await planner.create(subject, stored.body);
    planner.warn(`${crd} is cluster-wide, so this affects every release that uses it.`);
    await offerNextStep(planner, newest, stored);
  },
});

function findCrd(revision: Revision, name: string): StoredCrd {
  const crds = storedCrds(revision);
  const stored = crds.find(({ ref }) => ref.name === name);
  if (stored) return stored;
  throw refusal(
    `The chart of revision ${revision.number} has no ${name} in its crds/ folder. Helm does not store the files of subcharts.`,
    suggest(
      name,
      crds.map(({ ref }) => ref.name),
    ) ?? 'Run: helm show crds CHART | kubectl apply --server-side -f -',
  );
}

/** Each version, and each field of its schema, such as `v1 spec.interval`. */
function fieldsOfCrd(crd: JsonObject): string[] {
  const within = (schema: Value, path: string): string[] => [
    ...Object.entries(objectAt(schema, 'properties')).flatMap(([key, inner]) => [
      path + key,
      ...within(inner, `${path}${key}.`),
    ]),
    ...['items', 'additionalProperties'].flatMap((key) => (dig(schema, key) ? within(dig(schema, key), path) : [])),
  ];
  return listAt(crd, 'spec', 'versions').flatMap((version) => {
    const name = textAt(version, 'name');
    return [`version ${name}`, ...within(dig(version, 'schema', 'openAPIV3Schema'), `${name} `)];
  });
}

async function offerNextStep(planner: Planner, newest: Revision, { body }: StoredCrd): Promise<void> {
  if (newest.status !== 'deployed') return planner.next('Deploy again: the failed upgrade is still unfinished.');
  const users = (await newest.objects()).filter(
    ({ ref }) =>
      ref.kind === textAt(body, 'spec', 'names', 'kind') && groupOf(ref.apiVersion) === textAt(body, 'spec', 'group'),
  );
  const objects = unique(users.map(({ ref }) => formatObject(ref, planner.release.namespace)));
  if (objects.length === 0) return;
  planner.next(
    `Fields that the old CRD dropped from ${listOf(objects)} are still missing, and another upgrade may not send them. Reapply puts them back.`,
    ...objects.map((object) => ({ runbook: 'reapply', inputs: { object }, label: `Re-apply ${object}` })),
  );
}
