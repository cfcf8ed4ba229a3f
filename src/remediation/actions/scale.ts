import { z } from 'zod';
import { Autoscalers } from '../../analysis/drift/autoscalers.js';
import { refusal } from '../../base/errors.js';
import { getField } from '../../model/manifest/fields.js';
import { objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';

const REPLICAS = ['spec', 'replicas'];

export const scale = defineAction({
  name: 'scale',
  summary: 'Sets the number of replicas. It refuses a workload that an autoscaler would scale back.',
  parameters: z.strictObject({
    object: objectParameter.optional(),
    replicas: z.int().min(0).describe('An absolute count, so that a resumed run cannot scale twice.'),
  }),
  async plan({ object, replicas }, planner) {
    const subject = await planner.object(object);
    const { ref, live, recorded } = subject;
    const name = planner.name(ref);
    const current = getField(live, REPLICAS);
    if (live && typeof current !== 'number')
      throw refusal(`${name} has no spec.replicas.`, 'Name a Deployment, a StatefulSet or another workload.');
    if (current === replicas) return planner.warn(`${name} already has that many replicas.`);
    const autoscaler = await new Autoscalers(planner.cluster, false).allowing(ref, Number(current), []);
    if (autoscaler)
      throw refusal(
        `${autoscaler} scales ${name}, and would undo this change.`,
        "Change the autoscaler's minReplicas or maxReplicas.",
      );
    // If the chart sets no count, Helm must not come to own one: its next upgrade would reset it to 1.
    const inChart = !recorded || typeof getField(recorded.body, REPLICAS) === 'number';
    await planner.update(subject, [{ path: REPLICAS, value: replicas }], { override: inChart });
    if (replicas === 0) planner.warn(`This stops every pod of ${name}.`);
    if (recorded && inChart && !planner.reconciler && getField(recorded.body, REPLICAS) !== replicas)
      planner.warn(`The next helm upgrade may return ${name} to the chart's count.`);
  },
});
