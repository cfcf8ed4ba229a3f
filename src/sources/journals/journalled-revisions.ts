import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { type Cluster, secrets } from '../../platform/kube/cluster.js';
import type { RecordRef } from '../helm/record-ref.js';
import { Revision } from '../helm/revision.js';
import { unpackJournal } from './journal-codec.js';
import { appliedRunIn, FINISHED } from './past-writes.js';
import { targetLabel } from './unfinished-runs.js';

const record = z.object({ number: z.int(), record: z.string() });
const planPart = z.object({ plan: z.object({ revision: record.extend({ previous: record }).optional() }) });

/**
 * The revisions that the release's runs wrote, and the one before each. Helm prunes them, but a journal holds both whole.
 * It takes any revision of the release, and those of an earlier install under its name are left out.
 */
export async function readJournalledRevisions(
  cluster: Cluster,
  { ref, firstDeployedAt }: Revision,
): Promise<Revision[]> {
  const labelSelector = `${FINISHED},target=${targetLabel({ name: ref.release })}`;
  const journals = await cluster.list(secrets, { namespace: ref.namespace, labelSelector, pageSize: 100 });
  return journals
    .flatMap((journal) => {
      try {
        return revisionsIn(journal, ref);
      } catch (error) {
        if (error instanceof KedgeError || error instanceof z.ZodError || error instanceof SyntaxError) return [];
        throw error;
      }
    })
    .filter((revision) => revision.firstDeployedAt === firstDeployedAt);
}

function revisionsIn(journal: JsonObject, ref: RecordRef): Revision[] {
  const run = appliedRunIn(journal)?.run;
  const revision = run && planPart.parse(unpackJournal(journal, 'plan')).plan.revision;
  if (!revision) return [];
  const toRevision = (number: number, json: string): Revision =>
    new Revision({ ...ref, number, status: 'superseded' }, Buffer.from(json));
  // A record is signed only as it is written.
  const written = JSON.parse(revision.record) as { info?: JsonObject };
  const info = { ...written.info, description: `Kedge ${run.runbook}, run ${run.id},`, last_deployed: run.finishedAt };
  return [
    toRevision(revision.previous.number, revision.previous.record),
    toRevision(revision.number, JSON.stringify({ ...written, info })),
  ];
}
