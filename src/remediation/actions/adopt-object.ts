import { z } from 'zod';
import { unique } from '../../base/collections.js';
import { KedgeError, refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { isControllerOwned, ownersBesidesHelm } from '../../model/field-ownership/contested-fields.js';
import type { OwnedFields } from '../../model/field-ownership/ownership-change.js';
import { transferToHelm } from '../../model/field-ownership/transfer-to-helm.js';
import { child, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { lackingMarks, otherOwner, ownershipMarks } from '../../model/release/marks.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import { judgeAdoption } from '../../sources/helm/adoption.js';
import { objectParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import type { TargetObject } from '../engine/target-reader.js';
import { defineAction } from './action.js';

export const adoptObject = defineAction({
  name: 'adopt-object',
  summary:
    "Gives an existing object the label and two annotations by which Helm knows it as the release's. Under server-side apply it also removes other tools' ownership of its fields. No other value changes.",
  parameters: z.strictObject({ object: objectParameter }),
  whenUndone:
    'This brings the incident back: an upgrade that lists the object fails again, because it is not marked as part of the release.',
  async plan({ object }, planner) {
    const { release, cluster } = planner;
    const subject = await planner.read(await resolveObject(cluster, release.namespace, object));
    const { ref, live, recorded } = subject;
    const name = planner.name(ref);
    if (!live) {
      const hint = 'Check its name and namespace. If it is gone, the next upgrade creates it.';
      throw new KedgeError('not-found', `${name} is not in the cluster, so there is nothing to adopt.`, { hint });
    }
    const edits = lackingMarks(live, release);
    if (edits.length === 0) {
      const instead = 'Run the upgrade again. If it fails on a conflict, run reclaim-fields.';
      throw refusal(`${name} is already marked as part of ${release.label}.`, instead);
    }
    const verdict = await judgeAdoption(cluster, { ref, live }, release, true);
    if (verdict.refusal) throw verdict.refusal;
    if (verdict.unsearched)
      planner.warn(
        `Kedge could not check every release in other namespaces for this object. ${verdict.unsearched.message}`,
      );

    // Transferring these fields to Helm would make its next apply delete each field that the chart lacks.
    const released =
      planner.helm!.serverSide && !recorded
        ? ownersBesidesHelm(live, release.newest.modifiedAt).filter((owned) => !isControllerOwned(owned, live))
        : [];
    const marks = ownershipMarks(release).map(({ path }) => JSON.stringify(path.map((key) => `f:${key as string}`)));
    const ownership = transferToHelm(planner.helm!, { ref, live }, planner.plannedAt, marks, released);
    await planner.update(subject, edits, { adopts: true, ownership });
    warnOfConsequences(planner, { ...subject, live }, released);
    if (!recorded) planner.next(`Run the deploy again. Only then does ${name} join the release.`);
  },
});

function warnOfConsequences(
  planner: Planner,
  subject: TargetObject & { live: JsonObject },
  released: OwnedFields[],
): void {
  const { ref, shape, live, recorded } = subject;
  const name = planner.name(ref);
  const former = otherOwner(live, planner.release);
  if (former)
    planner.warn(`Its Helm annotations name release ${former.namespace}/${former.name}, which does not list it.`);
  const owner = listAt(live, 'metadata', 'ownerReferences').find((each) => child(each, 'controller') === true);
  if (owner)
    planner.warn(`${textAt(owner, 'kind')}/${textAt(owner, 'name')} controls it, and may overwrite or delete it.`);
  if (recorded) return;

  const loss = ref.kind === 'PersistentVolumeClaim' || ref.kind === 'Namespace' ? ' with all that it holds' : '';
  planner.warn(
    `Once an upgrade lists it, a rollback to an earlier revision deletes ${name}${loss}, as does an uninstall. The annotation helm.sh/resource-policy: keep in the chart prevents that.`,
  );
  planner.warn(
    shape.builtIn || planner.helm!.serverSide
      ? "The next upgrade replaces each live value that the chart sets. Compare the two first: this plan does not know the chart's values."
      : 'The next upgrade leaves its values as they are: client-side, Helm writes to a custom resource only what changes between two revisions. Run drift afterwards.',
  );
  const managers = unique(released.map(({ entry }) => entry.manager));
  if (managers.length > 0)
    planner.warn(`Kedge removes the field ownership of ${listOf(managers)}, so that the upgrade has no conflict.`);
}
