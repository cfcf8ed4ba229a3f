import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { hookEvents } from '../../model/manifest/documents.js';
import { textAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { readLive } from '../../sources/helm/live-objects.js';
import type { Revision } from '../../sources/helm/revision.js';
import type { Planner } from '../engine/plan/planner.js';
import { defineAction } from './action.js';

export const cancelUninstall = defineAction({
  name: 'cancel-uninstall',
  summary:
    'Takes the newest revision out of `uninstalling`, and deletes the Jobs and Pods of its pre-delete hooks. It does not re-create deleted objects.',
  parameters: z.strictObject({}),
  async plan(_parameters, planner) {
    const { newest, label, history } = planner.release;
    if (newest.status !== 'uninstalling') {
      throw refusal(
        `Revision ${newest.number} of ${label} is ${newest.status}, so there is no uninstall to cancel.`,
        'Run explain on the release.',
      );
    }
    // Helm overwrote its status. An older revision that is still deployed shows that this one never was.
    await planner.setStatus(history.some(({ status }) => status === 'deployed') ? 'failed' : 'deployed');
    planner.warn(
      'By approving, you confirm that the release should be kept, and that no helm uninstall is still running. Kedge cannot check that.',
    );
    const revision = await planner.revision(newest.number);
    await stopHooks(planner, revision);
    await reportMissing(planner, revision);
  },
});

async function stopHooks(planner: Planner, revision: Revision): Promise<void> {
  const hooks = revision
    .hookObjects()
    .filter(({ body }) => hookEvents(body).includes('pre-delete') && textAt(body, 'metadata', 'name'))
    .filter(({ ref }) => isKind(ref, 'Job', 'batch') || isKind(ref, 'Pod'));
  for (const { ref } of hooks) {
    const subject = await planner.read(ref);
    if (!subject.live || hookEvents(subject.live).length === 0) continue;
    await planner.delete(subject);
    planner.warn(
      `What the pre-delete hook ${planner.name(subject.ref)} has already done is not undone. Its logs are deleted with it.`,
    );
  }
}

async function reportMissing(planner: Planner, revision: Revision): Promise<void> {
  const objects = await readLive(planner.cluster, planner.release.namespace, await revision.objects());
  const unread = objects.filter(({ problem }) => problem);
  const gone = objects.filter(
    ({ live, problem }) => !problem && (!live || textAt(live, 'metadata', 'deletionTimestamp')),
  );
  const names = (some: typeof objects): string => listOf(some.map(({ ref }) => planner.name(ref)));
  if (unread.length > 0) planner.warn(`Kedge could not check whether the uninstall has deleted ${names(unread)}.`);
  if (gone.length === 0) return;
  const claims = gone.some(({ ref }) => ref.kind === 'PersistentVolumeClaim') ? ' A new claim starts empty.' : '';
  planner.next(`The uninstall has already deleted ${names(gone)}. Deploy again to create them again.${claims}`);
}
