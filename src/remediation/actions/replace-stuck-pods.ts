import { z } from 'zod';
import { readHealth } from '../../analysis/health/read-health.js';
import { unique } from '../../base/collections.js';
import { refusal } from '../../base/errors.js';
import { dig, listAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import { objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';

export const replaceStuckPods = defineAction({
  name: 'replace-stuck-pods',
  summary: "Deletes the broken pods of an earlier template that block a StatefulSet's rollout. Their claims stay.",
  parameters: z.strictObject({ object: objectParameter.optional() }),
  async plan({ object }, planner) {
    const subject = await planner.object(object);
    const name = planner.name(subject.ref);
    if (!isKind(subject.ref, 'StatefulSet', 'apps'))
      throw refusal(`${name} is not a StatefulSet, so no broken pod blocks its rollout.`, 'Name a StatefulSet.');
    const optional = new OptionalReads();
    const { problems } = await readHealth(planner.cluster, planner.writable(subject), {
      optional,
      masker: planner.masker,
      now: new Date(),
    });
    const stuck = unique(problems.flatMap(({ blocksRollout, pods }) => (blocksRollout ? pods : []))).sort();
    if (stuck.length === 0) {
      throw refusal(
        `Kedge sees no broken pod of an earlier template that blocks the rollout of ${name}.`,
        optional.notes()[0] ??
          'A pod of the current template would be re-created with the same problem. Run explain to see its cause.',
      );
    }
    for (const pod of stuck) {
      const target = await planner.read({ apiVersion: 'v1', kind: 'Pod', namespace: subject.ref.namespace, name: pod });
      await planner.delete(target);
      if (listAt(target.live, 'spec', 'volumes').some((volume) => dig(volume, 'emptyDir') ?? dig(volume, 'ephemeral')))
        planner.warn(`What Pod/${pod} keeps in its emptyDir or ephemeral volumes is lost.`);
    }
    planner.warn(`${name} then goes on to replace its other pods of an earlier template, if it has any.`);
  },
});
