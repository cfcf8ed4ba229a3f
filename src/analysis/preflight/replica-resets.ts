import type { Conclusion } from '../../model/finding/finding.js';
import { dig, type JsonObject, textAt } from '../../model/manifest/json.js';
import { objectName } from '../health/workload.js';
import { conflictingFields } from './conflicts.js';
import type { Deploy } from './deploy.js';
import type { DryRun } from './dry-run.js';
import { describeReset } from './pods/replicas.js';
import type { Rehearsal } from './rehearsal.js';

const AUTOSCALERS = [
  { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject' },
  { apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler' },
];

/** Pods that an autoscaled workload loses although no lower count was asked for. */
export async function predictReplicaResets(rehearsal: Rehearsal): Promise<Conclusion[]> {
  const scalable = rehearsal.dryRuns.filter(({ target, rejection }) => replicasOf(target.live) > 1 && !rejection);
  return (await Promise.all(scalable.map((dryRun) => judgeScale(dryRun, rehearsal)))).flat();
}

async function judgeScale(dryRun: DryRun, { deploy, facts }: Rehearsal): Promise<Conclusion[]> {
  const { name, ref, live, sent, earlier } = dryRun.target;
  const scalesIt = (object: JsonObject): boolean =>
    textAt(object, 'spec', 'scaleTargetRef', 'name') === ref.name &&
    (textAt(object, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment') === ref.kind &&
    AUTOSCALERS.some(({ kind }) => kind === object.kind);
  // A deploy that fails on the count does not lower it.
  const isBlocked = conflictingFields(dryRun, deploy).some(({ path }) => path.at(-1) === 'replicas');
  const now = replicasOf(live);
  const written = isBlocked ? now : dryRun.result ? replicasOf(dryRun.result) : foreseeReplicas(dryRun, deploy);
  const own = deploy.targets.find((target) => target.ref.namespace === ref.namespace && scalesIt(target.sent));
  const others = async (): Promise<JsonObject | undefined> => {
    const benefit = "tell whether the deploy resets an autoscaler's count";
    const lists = await Promise.all(AUTOSCALERS.map((kind) => facts.listAfter(kind, ref.namespace, benefit)));
    return lists.flatMap((list) => list ?? []).find(scalesIt);
  };
  const autoscaler = own?.sent ?? (written < now ? await others() : undefined);
  const [stated, statedBefore] = [sent, earlier?.recorded.body].map(
    (body) => dig(body, 'spec', 'replicas') ?? undefined,
  );
  if (!autoscaler) return [];
  return describeReset({
    name,
    autoscaler: `${String(autoscaler.kind)}/${objectName(autoscaler)}`,
    now,
    written,
    stated: stated === undefined ? undefined : Number(stated),
    isStatedAnew: stated !== statedBefore,
    most: Number(dig(autoscaler, 'spec', 'maxReplicas') ?? dig(autoscaler, 'spec', 'maxReplicaCount') ?? Infinity),
    least: Number(dig(autoscaler, 'spec', 'minReplicas') ?? dig(autoscaler, 'spec', 'minReplicaCount') ?? 1),
  });
}

function replicasOf(object: JsonObject | undefined): number {
  return Number(dig(object, 'spec', 'replicas') ?? 1);
}

/** Without a dry run. Server-side, a field that leaves the manifest stays if another manager has taken it. */
function foreseeReplicas({ target: { sent, live, earlier } }: DryRun, { serverSide }: Deploy): number {
  if (typeof dig(sent, 'spec', 'replicas') === 'number') return replicasOf(sent);
  const recorded = dig(earlier?.recorded.body, 'spec', 'replicas') ?? undefined;
  return recorded === undefined || (serverSide && recorded !== replicasOf(live)) ? replicasOf(live) : 1;
}
