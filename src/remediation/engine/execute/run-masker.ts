import { attempt, hasCode } from '../../../base/errors.js';
import { parseManifestAsync } from '../../../model/manifest/documents.js';
import { type JsonObject, objectAt, textAt } from '../../../model/manifest/json.js';
import { Masker } from '../../../model/masking/masker.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { readSyncedObjects } from '../../../sources/argocd/synced-objects.js';
import { readLive } from '../../../sources/helm/live-objects.js';
import { maskerFor } from '../../../sources/helm/revision.js';
import { invertFields, withFields } from '../field-writes.js';
import type { Plan } from '../plan.js';
import type { Execution } from './execution.js';

/** Knows the secrets that the plan holds, also when the run is resumed without its planner. */
export async function maskerOfPlan(plan: Plan): Promise<Masker> {
  const masker = new Masker({ readsFreeText: !plan.hidesFreeText });
  if (plan.revision) {
    const record = JSON.parse(plan.revision.record) as JsonObject;
    const objects = await parseManifestAsync(textAt(record, 'manifest') ?? '', 'The new manifest');
    masker.learnValues(objectAt(record, 'config')).learnObjects(objects.map(({ body }) => body));
  }
  for (const write of plan.writes) {
    if ('body' in write) masker.learnObjects([write.body]);
    if (write.verb === 'update')
      masker.learnObjects(
        [write.fields, invertFields(write.fields)].map((fields) => withFields({ kind: write.ref.kind }, fields)),
      );
  }
  return masker;
}

/** An error can quote any part of a written object, also what only the cluster holds. So no write comes before this. */
export async function learnFromCluster(masker: Masker, execution: Execution): Promise<void> {
  const { cluster, plan } = execution.journal;
  const learnRelease = async (): Promise<void> => {
    if (!plan.newest && !plan.reconciler) return;
    const { release, declared } = (await execution.targetReader()).target;
    const [synced = []] = await readSyncedObjects(cluster, declared ? [declared.reconciler.object] : []);
    masker.learnObjects(synced.map(({ live }) => live));
    if (!release) return;
    const baseline = await release.revision(release.baseline ?? release.newest);
    await maskerFor([baseline], masker);
    const objects = await readLive(cluster, release.namespace, await baseline.objects());
    masker.learnObjects(objects.map(({ live }) => live));
  };
  const learnWritten = plan.writes.flatMap((write) =>
    'uid' in write ? [async (): Promise<void> => void masker.learnObjects([await cluster.get(write.ref)])] : [],
  );
  const problems = await Promise.all([learnRelease, ...learnWritten].map((learn) => attempt(retryWrite(learn))));
  const passing = problems.find((problem) => hasCode(problem, 'unreachable'));
  if (passing) throw passing;
}
