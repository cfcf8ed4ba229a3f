import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { getField } from '../../model/manifest/fields.js';
import { dig, textAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';

const STAMP = ['spec', 'template', 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt'];

export const restart = defineAction({
  name: 'restart',
  summary: 'Restarts the pods of a Deployment, StatefulSet or DaemonSet, as `kubectl rollout restart` does.',
  parameters: z.strictObject({ object: objectParameter.optional() }),
  async plan({ object }, planner) {
    const subject = await planner.object(object);
    const { ref, live } = subject;
    const name = planner.name(ref);
    if (!['Deployment', 'StatefulSet', 'DaemonSet'].some((kind) => isKind(ref, kind, 'apps'))) {
      throw refusal(`${name} has no pods to restart.`, 'Name a Deployment, a StatefulSet or a DaemonSet.');
    }
    if (dig(live, 'spec', 'paused') === true)
      throw refusal(`${name} is paused, so nothing would restart.`, 'Resume its rollout first.');
    if (textAt(live, 'spec', 'updateStrategy', 'type') === 'OnDelete')
      throw refusal(
        `${name} has the update strategy OnDelete, so nothing would restart.`,
        'Delete its pods one by one.',
      );
    const stamp = planner.plannedAt.toISOString();
    if (getField(live, STAMP) !== stamp) await planner.update(subject, [{ path: STAMP, value: stamp }]);
  },
});
