import { count } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { dig, textAt, type Value } from '../../../model/manifest/json.js';
import { formatObject, isKind } from '../../../model/manifest/object-ref.js';
import { type Damage, MENDED_BY_HAND } from './damage.js';
import { leavesOf, newlySupplied, type StrayValue } from './supplied-values.js';
import { counterpart, isRecent, liveBody, revisionOf, type Upgrade } from './upgrade.js';

const REPLICAS = ['spec', 'replicas'];

/** By then an autoscaler has had time to choose its own count. */
const AUTOSCALER_MS = 3_600_000;

/** The workloads that got fewer replicas without being asked to. */
export function findFallenReplicas(upgrade: Upgrade, strays: readonly StrayValue[]): Damage[] {
  if (!isRecent(upgrade)) return [];
  return upgrade.before.objects.flatMap((object) => {
    const isScaled = isKind(object.ref, 'Deployment', 'apps') || isKind(object.ref, 'StatefulSet', 'apps');
    const next = isScaled ? counterpart(upgrade, upgrade.objects, object.ref) : undefined;
    return (next && next.body !== object.body && judgeReplicas(object, next, upgrade, strays)) || [];
  });
}

function judgeReplicas(
  object: ManifestObject,
  next: ManifestObject,
  upgrade: Upgrade,
  strays: readonly StrayValue[],
): Damage | undefined {
  const { seen, step, before, since } = upgrade;
  const [stated, restated] = [countIn(object.body), countIn(next.body)];
  const [oldScaler, scaler] = [before.objects, upgrade.objects].map((objects) => autoscalerOf(object, objects));
  const was = stated ?? (oldScaler && !scaler ? minimumOf(oldScaler) : undefined);
  const is = restated ?? 1;
  if (was === undefined || is >= was || (stated === undefined && restated === undefined)) return undefined;
  if (since.some(({ objects }) => countIn(counterpart(upgrade, objects, object.ref)?.body) !== restated))
    return undefined;
  if (step && !counterpart(upgrade, since.at(-1)!.objects, object.ref)) return undefined;

  const live = countIn(liveBody(upgrade, object.ref));
  const now = step ? (live ?? is) : is;
  if (restated === undefined) {
    const isSettled = scaler && (!isRecent(upgrade, AUTOSCALER_MS) || (now >= minimumOf(scaler) && now * 2 > was));
    // Preflight has its own check for autoscalers. A server-side upgrade leaves a count that someone else has set.
    const isSpared = !step && (scaler || (live !== was && before.revision.applyMethod === 'ssa'));
    if (isSpared || isSettled || now >= was) return undefined;
  } else if ((scaler && now > is) || !isUnasked(object, was, is, upgrade, strays)) return undefined;

  const name = formatObject(object.ref, seen.release.namespace);
  const scalerName = (each: ManifestObject): string => formatObject(each.ref, seen.release.namespace);
  const inputs = { object: name, field: 'spec.replicas' };
  const scale = `kubectl scale ${name} -n ${object.ref.namespace ?? seen.release.namespace} --replicas=${was}`;
  return {
    code: 'replicas-fell',
    severity: is === 0 ? 'critical' : 'warning',
    subject: name,
    deed: ['cut', 'cuts', `${name} from ${stated === undefined ? 'at least ' : ''}${count(was, 'replica')} to ${is}`],
    impact:
      is === 0
        ? 'no pod serves traffic'
        : is === 1
          ? 'one pod carries all the load, and there is no spare'
          : 'fewer pods carry the load',
    object,
    path: REPLICAS,
    isSideEffect: restated === undefined,
    cause:
      restated === undefined
        ? `spec.replicas ${step ? 'was' : 'is'} removed from the manifest${scaler ? `, and ${scalerName(scaler)} ${step ? 'was' : 'is'} added` : ''}. Helm then removes the field, and Kubernetes sets it to 1.`
        : undefined,
    evidence: [
      ...(stated === undefined ? [`${scalerName(oldScaler!)} kept that minimum, and the upgrade leaves it out.`] : []),
      ...(step && live !== undefined ? [`The live ${object.ref.kind} asks for ${count(live, 'replica')}.`] : []),
    ],
    advice:
      scaler && step ? `The autoscaler adds pods only step by step. To have them back now, run "${scale}".` : undefined,
    repairs:
      scaler || stated === undefined
        ? []
        : [
            {
              runbook: 'restore-field',
              inputs: { ...inputs, from: before.revision.number },
              label: `Go back to ${was} replicas`,
            },
          ],
    mended: restated !== undefined && now > is ? MENDED_BY_HAND : undefined,
    rulesOut: now > is ? [{ runbook: 'reapply', inputs }] : [],
    explains: step ? [] : [{ code: 'replicas-reset', subject: name }],
  };
}

/** A count that a stray value set, or the last spare pod that a new chart takes, is not one that somebody chose. */
function isUnasked(
  object: ManifestObject,
  was: number,
  is: number,
  upgrade: Upgrade,
  strays: readonly StrayValue[],
): boolean {
  const isCount = ({ path, value }: { path: StrayValue['path']; value: Value }): boolean =>
    /replica|size|count|instances|scale/i.test(path.join('.')) && Number(value) === is && value !== true;
  const isStray = strays.some(({ effects }) =>
    effects.some((effect) => effect.object === object && effect.path.join() === REPLICAS.join()),
  );
  const after = revisionOf(upgrade);
  if (isStray || !after) return isStray;
  if (after.chart.version === upgrade.before.revision.chart.version || is > 1 || was < 2) return false;
  return (
    !newlySupplied(upgrade).some(isCount) &&
    !leavesOf(upgrade.since.at(-1)!.revision.values).some(
      (each) => isCount(each) && each.path.includes(object.ref.name),
    )
  );
}

function countIn(body: Value): number | undefined {
  const replicas = dig(body, ...REPLICAS);
  return typeof replicas === 'number' ? replicas : undefined;
}

function autoscalerOf({ ref }: ManifestObject, objects: readonly ManifestObject[]): ManifestObject | undefined {
  return objects.find(
    ({ body }) =>
      textAt(body, 'spec', 'scaleTargetRef', 'name') === ref.name &&
      (textAt(body, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment') === ref.kind,
  );
}

function minimumOf({ body }: ManifestObject): number {
  return Number(dig(body, 'spec', 'minReplicas') ?? dig(body, 'spec', 'minReplicaCount') ?? 1);
}
