import { z } from 'zod';
import { attempt, KedgeError, refusal } from '../../base/errors.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { editManifest } from '../../model/manifest/edit-text.js';
import { setField } from '../../model/manifest/fields.js';
import { placed } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import {
  changedApiDefaults,
  isBuiltInGroup,
  obstacleToMigrating,
  REWRITE_BY_HAND,
} from '../../sources/helm/api-migration.js';
import { readLive } from '../../sources/helm/live-objects.js';
import type { RecordDraft } from '../../sources/helm/record-draft.js';
import type { Planner } from '../engine/plan/planner.js';
import { defineAction } from './action.js';

export const migrateApi = defineAction({
  name: 'migrate-api',
  summary:
    'Writes a new revision in which each object of a removed API version has the served one. It refuses where the schema or the meaning differs. No live object changes.',
  parameters: z.strictObject({
    dropUnserved: z.boolean().optional().describe('Also drop objects whose kind the cluster serves at no version.'),
  }),
  whenUndone:
    'This brings the incident back: the record again has API versions that the cluster does not serve, so every helm upgrade fails.',
  async plan({ dropUnserved }, planner) {
    const { release, cluster } = planner;
    const draft = await startDraft(planner);
    const objects = await draft.objects();
    const unserved = (await readLive(cluster, release.namespace, objects)).filter((object) => object.unserved);
    if (unserved.length === 0) {
      const instead = "If Helm's error mentions the new release manifest, change the apiVersion in the chart.";
      throw refusal(`The cluster serves every API in revision ${draft.copies} of ${release.label}.`, instead);
    }
    // From the end, and parsed anew each time, since an edit moves what follows it.
    for (const [index, { ref }] of [...objects.entries()].reverse()) {
      const match = unserved.find((each) => each.ref.apiVersion === ref.apiVersion && each.ref.kind === ref.kind);
      if (!match) continue;
      const object = (await draft.objects())[index]!;
      const { successor } = match.unserved!;
      if (successor) await migrate(planner, draft, object, successor);
      else drop(planner, draft, object, dropUnserved === true);
    }
    planner.warn(
      `Do not roll back to revision ${draft.copies} or an earlier one: Helm cannot read them, and such a rollback leaves the release stuck in pending-rollback.`,
    );
    planner.next(
      'Run the upgrade again. The chart must render served API versions too, or the next upgrade fails on its own manifest.',
    );
  },
});

/** Neither finishing nor rolling back can work before this repair, so it alone goes past a failed revision. */
async function startDraft(planner: Planner): Promise<RecordDraft> {
  const { newest } = planner.release;
  if (newest.status !== 'failed' || planner.draft) return planner.repairRecord();
  const baseline = await planner.baseline();
  if (baseline.status !== 'deployed') {
    const reason = `No revision of ${planner.release.label} is deployed, and a repair would wrongly mark a failed revision as deployed.`;
    throw refusal(reason, REWRITE_BY_HAND);
  }
  planner.warn(
    `Revision ${newest.number} failed, and may have changed live objects. This plan follows revision ${baseline.number}, as Helm would.`,
  );
  return planner.copyRecord(baseline.number, baseline.json());
}

async function migrate(planner: Planner, draft: RecordDraft, object: ManifestObject, to: Resource): Promise<void> {
  const { ref, body } = object;
  const name = planner.name(ref);
  const shape = await planner.cluster.connection.schemas.shapeOf(to);
  const obstacle = obstacleToMigrating(body, shape) ?? (await serverObjection(planner, object, to));
  if (obstacle)
    throw refusal(
      `${name} cannot be converted from ${ref.apiVersion} to ${to.apiVersion}: ${obstacle}.`,
      REWRITE_BY_HAND,
    );
  draft.manifest = editManifest(draft.manifest, object, { path: ['apiVersion'], value: to.apiVersion });
  for (const change of changedApiDefaults(body))
    planner.warn(`For ${name}, ${change}. Set it in the chart, or it changes when the object is created again.`);
}

/** A creation is validated by itself, where an update would borrow what is missing from the live object. */
async function serverObjection(planner: Planner, object: ManifestObject, to: Resource): Promise<string | undefined> {
  const ref = placed({ ...object.ref, apiVersion: to.apiVersion }, to, planner.release.namespace);
  const body = setField(
    { ...object.body, apiVersion: to.apiVersion },
    { path: ['metadata', 'namespace'], value: ref.namespace },
  );
  const answer = await attempt(planner.cluster.create(ref, body, { dryRun: true, strict: true }));
  // The server finds that the object exists only after it has found it valid.
  if (!(answer instanceof KedgeError) || answer.code === 'conflict') return undefined;
  if (answer.code === 'rejected') return `the server rejects it: ${answer.message.replace(/\.$/, '')}`;
  if (answer.code === 'unreachable') throw answer;
  planner.warn(
    `${planner.name(ref)} fits the published schema, but a dry run could not confirm it. ${planner.masker.text(answer.message)}`,
  );
  return undefined;
}

function drop(planner: Planner, draft: RecordDraft, { ref, document, within }: ManifestObject, allowed: boolean): void {
  const reason = `The cluster serves no version of ${ref.kind}, so ${planner.name(ref)} cannot be migrated.`;
  if (!allowed) {
    const dropIt = 'add dropUnserved=true to take it out of the record';
    throw refusal(
      reason,
      isBuiltInGroup(ref.apiVersion)
        ? `Remove it from the chart, and ${dropIt}.`
        : `Install its CRD again, or ${dropIt}.`,
    );
  }
  if (within.length > 0) throw refusal(`${reason} It is part of a List, which Kedge does not split.`, REWRITE_BY_HAND);
  const head = draft.manifest.slice(0, document.offset).replace(/(?<=^|\n)---[^\n]*\n?$/, '');
  draft.manifest = head + draft.manifest.slice(document.offset + document.text.length);
}
