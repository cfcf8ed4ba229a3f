import { DAY_MS } from '../../../base/words.js';
import { changeKind, diffFields } from '../../../model/manifest/field-diff.js';
import { getField, setField } from '../../../model/manifest/fields.js';
import { dig, type JsonObject, listAt, same, type Value } from '../../../model/manifest/json.js';
import { identityOf } from '../../../model/manifest/object-ref.js';
import { compareObject, isHarmless } from '../../../model/schema/compare.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import type { Drift } from '../../drift/judge.js';
import { containersOf } from '../../health/containers.js';
import { MINUTE_MS, type OldTemplate } from '../../health/health.js';
import { templateIn } from '../../health/templates.js';
import { createdAt, isPodReady, numberAt, podTemplateOf, podTemplatePath, timeAt } from '../../health/workload.js';
import { type Attempt, stemsFromAttempt } from '../failures/attempt.js';
import { stepsTo } from '../history/steps.js';
import { type AnyObservation, hasRecords } from '../observation/observation.js';
import {
  BEFORE_START,
  DIRECT,
  type FailingWorkload,
  isInPodTemplate,
  NEEDS_ROOM,
  type Suspect,
  storedBody,
  suspectsAmong,
  suspectsBetween,
  suspicionOf,
} from './suspects.js';

export type HandEdit = Suspect & { drift: Drift };

/** What began a failure, as far as the records and the cluster show. */
export type Origin =
  | { kind: 'edit'; edits: HandEdit[] }
  /** `changes` are those after `since`, the likeliest first. `revision` made that one, and `before` precedes it. */
  | { kind: 'revision'; since: ParsedRevision; before: ParsedRevision; revision: ParsedRevision; changes: Suspect[] }
  /** The workload has been this way since it was installed or added, or for as long as the records go back. */
  | { kind: 'first'; revision: ParsedRevision }
  /** The last change that could account for it is long past, or the pods worked after it. */
  | { kind: 'no-deploy'; revision: ParsedRevision; worked: boolean }
  /** The template has changed since, and the broken pod is left over. */
  | { kind: 'old-pod'; revision: ParsedRevision | undefined }
  /** Argo CD keeps no earlier manifest, so `changes` are those from the template of the pods that are left. */
  | { kind: 'sync'; changes: Suspect[] }
  | { kind: 'unknown' };

/** Pods that worked for this long after a change were not broken by it. */
const PROVEN_MS = 60 * MINUTE_MS;
/** After this long, a rollout that completed is no likely cause, and going back is a risk of its own. */
const RECENT_MS = 7 * DAY_MS;

/** The revision whose pod template Helm last gave the workload. */
export function appliedRevision(
  failing: FailingWorkload,
  seen: AnyObservation,
  attempt?: Attempt,
): ParsedRevision | undefined {
  const object = attempt?.objects.find(({ ref }) => identityOf(ref) === identityOf(failing.ref));
  if (attempt && !attempt.undoneBy && object?.after && object.state !== 'old') return attempt.failed;
  return attempt?.good ?? seen.history.find(({ revision }) => revision.number === seen.baseline?.number);
}

/** What the pods that are left of this revision's template show of it. */
export function oldPodsOf(
  parsed: ParsedRevision,
  failing: FailingWorkload,
  home: string,
): OldTemplate['state'] | undefined {
  const { ref, live, shape, health } = failing;
  const body = storedBody(parsed, ref, home);
  const holds = ({ template }: OldTemplate): boolean =>
    compareObject(body!, setField(live, { path: podTemplatePath(ref.kind), value: template }), shape).every(
      (difference) =>
        isHarmless(difference) ||
        !isInPodTemplate({ ref, path: difference.path, change: 'changed' }) ||
        // As `kubectl rollout restart` adds.
        (difference.kind === 'added' && difference.path.includes('metadata')),
    );
  return body && health.oldTemplates?.find(holds)?.state;
}

/** The newest revision whose pods still serve, while those of a later one fail. */
export function servingRevision(
  failing: FailingWorkload,
  { history, release }: AnyObservation,
): ParsedRevision | undefined {
  return history.findLast((parsed) => oldPodsOf(parsed, failing, release.namespace) === 'serving');
}

/** The drift that could account for the problem, the likeliest first. */
export function suspectEdits(failing: FailingWorkload, seen: AnyObservation): HandEdit[] {
  const edits = [...seen.drift, ...seen.ignored.filter(({ isExcused }) => isExcused)].flatMap(
    (drift): HandEdit | [] => {
      const { object, path, change, recorded, live } = drift;
      if (change === 'out-of-sync') return [];
      return {
        ref: object.ref,
        path: path ?? [],
        change: change === 'missing' ? 'removed' : change,
        before: recorded,
        after: live,
        drift,
      };
    },
  );
  return suspectsAmong(edits, failing).filter(({ drift }) => !stemsFromAttempt(drift, seen));
}

export function findOrigin(failing: FailingWorkload, seen: AnyObservation, attempt?: Attempt): Origin {
  const home = seen.release.namespace;
  if (failing.problem.template === 'old' && hasChangedSince(failing))
    return { kind: 'old-pod', revision: seen.history.findLast((each) => oldPodsOf(each, failing, home) === 'failing') };
  const applied = appliedRevision(failing, seen, attempt);
  if ((!applied && hasRecords(seen)) || failing.problem.reason === 'terminating') return { kind: 'unknown' };
  const deployed = applied ? deployedOrigin(failing, seen, applied) : syncedOrigin(failing);
  const edits = suspectEdits(failing, seen).filter(
    (edit) => !workedAfter(edit, Date.parse(edit.drift.at ?? ''), failing, seen.now),
  );
  if (edits.length === 0) return deployed;
  // An edit may be someone's try at a repair, or an old hotfix that a later deploy kept.
  const serving = servingRevision(failing, seen);
  const wasBroken =
    !!applied &&
    (oldPodsOf(applied, failing, home) === 'failing' ||
      (!!serving && suspectsBetween(serving, applied, failing, home).length > 0));
  const isOlder =
    deployed.kind === 'revision' && Date.parse(edits[0]!.drift.at ?? '') + 1000 < deployedAt(deployed.revision);
  return wasBroken || isOlder ? deployed : { kind: 'edit', edits };
}

/** Whether the broken pod's template differs from the current one in something that could account for the problem. */
function hasChangedSince(failing: FailingWorkload): boolean {
  const { ref, live, health } = failing;
  const old = health.oldTemplates?.find(({ state }) => state === 'failing')?.template;
  const changes = diffFields(templateIn({ spec: { template: podTemplateOf(live) } }), old, podTemplatePath(ref.kind));
  return !old || changes.some((change) => suspicionOf({ ...change, ref }, failing) > 0);
}

function syncedOrigin(failing: FailingWorkload): Origin {
  const { ref, live, health } = failing;
  const old = health.oldTemplates?.find(({ state }) => state === 'serving')?.template;
  const current = templateIn({ spec: { template: podTemplateOf(live) } });
  const changes = old ? diffFields(old, current, podTemplatePath(ref.kind)).map((change) => ({ ...change, ref })) : [];
  return { kind: 'sync', changes: suspectsAmong(changes, failing) };
}

function deployedOrigin(failing: FailingWorkload, seen: AnyObservation, applied: ParsedRevision): Origin {
  const home = seen.release.namespace;
  const steps = stepsTo(applied.revision.number, seen.history);
  const serving = servingRevision(failing, seen);
  const spans = [
    ...(serving && serving.revision.number < applied.revision.number ? [{ before: serving, after: applied }] : []),
    ...steps.toReversed(),
  ];
  let origin: Extract<Origin, { kind: 'revision' | 'first' }> | undefined;
  for (const { before, after } of spans) {
    // Before the first step there may be attempts that failed, as an install that timed out.
    const from = before ?? seen.history[0]!;
    const changes = suspectsBetween(from, after, failing, home);
    const [change] = changes;
    if (!change) continue;
    const valueIn = (parsed: ParsedRevision): Value => getField(storedBody(parsed, change.ref, home), change.path);
    const earlier = seen.history.slice(0, seen.history.indexOf(after));
    const isAdded = change.path.length === 0 && change.after !== undefined;
    const last =
      earlier.findLast((parsed) => (isAdded ? !valueIn(parsed) : !same(valueIn(parsed), change.after))) ?? from;
    const revision = seen.history[seen.history.indexOf(last) + 1]!;
    const isNew = isAdded && identityOf(change.ref) === identityOf(failing.ref);
    const was = valueIn(last);
    const made = change.path.length > 0 ? { ...change, before: was, change: changeKind(was, change.after) } : change;
    origin = isNew
      ? { kind: 'first', revision }
      : { kind: 'revision', since: from, before: last, revision, changes: changes.with(0, made) };
    break;
  }
  origin ??= { kind: 'first', revision: seen.history[0]! };
  const change = origin.kind === 'revision' ? origin.changes[0] : undefined;
  const at = deployedAt(origin.revision);
  const stillServes = !!serving && serving.revision.number >= origin.revision.revision.number;
  const worked = (stillServes && (!change || isInPodTemplate(change))) || workedAfter(change, at, failing, seen.now);
  const isLongPast =
    !serving &&
    seen.now.getTime() - at > RECENT_MS &&
    (failing.health.hasRolledOut || failing.ref.kind !== 'Deployment');
  return worked || isLongPast ? { kind: 'no-deploy', revision: origin.revision, worked } : origin;
}

/** Whether the pods showed, after this change, that it does not break them. No change means the first template. */
function workedAfter(change: Suspect | undefined, at: number, failing: FailingWorkload, now: Date): boolean {
  const {
    problem: { reason },
    health,
    ref,
  } = failing;
  // A ConfigMap or Secret takes effect at some later restart.
  if (change && !isInPodTemplate(change)) return false;
  if (BEFORE_START.includes(reason) && health.hasRolledOut) return true;
  // A lower limit can take days to be reached, and a larger pod may fit on some nodes only.
  if (reason === 'out-of-memory' && change && suspicionOf(change, failing) === DIRECT) return false;
  if (NEEDS_ROOM.includes(reason) && ref.kind !== 'CronJob') return false;
  return timesOfSuccess(failing, now.getTime()).some((time) => time > at + PROVEN_MS);
}

/** When the current template is known to have worked. */
function timesOfSuccess({ problem, health, live }: FailingWorkload, now: number): number[] {
  const pods = health.pods?.current ?? [];
  const isSound = (pod: JsonObject): boolean =>
    isPodReady(pod) &&
    now - createdAt(pod) > PROVEN_MS &&
    containersOf(pod).every(({ status }) => numberAt(status, 'restartCount') === 0);
  // Without a probe, a container that crashes is ready for long enough to complete a rollout.
  const isProbed = listAt(podTemplateOf(live), 'spec', 'containers').some((each) => dig(each, 'readinessProbe'));
  return [
    problem.workedUntil ?? NaN,
    timeAt(live, 'status', 'lastSuccessfulTime'),
    ...(pods.some(isSound) ? [now] : []),
    ...(health.hasRolledOut && isProbed && pods.length > 0 ? [Math.min(...pods.map(createdAt))] : []),
  ];
}

function deployedAt({ revision }: ParsedRevision): number {
  return Date.parse(revision.deployedAt ?? '');
}
