import { remember } from '../../../base/collections.js';
import { hookEvents } from '../../../model/manifest/documents.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { formatObject, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { type HookObstacle, hookObstacle, isHookTask } from '../../../sources/helm/hook-obstacle.js';
import { instancesOf } from '../../../sources/helm/hooks.js';
import { operationOf } from '../../../sources/helm/operation.js';
import type { Hook, Revision } from '../../../sources/helm/revision.js';
import type { WorkloadHealth } from '../../health/health.js';
import { readHealth, readRemains } from '../../health/read-health.js';
import { createdAt } from '../../health/workload.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';

/** One hook of an operation that did not complete, beside what the cluster holds of it. */
export interface HookRun {
  hook: Hook;
  /** Such as `pre-upgrade`. */
  event: string;
  ref: ObjectRef;
  name: string;
  body: JsonObject;
  live: JsonObject | undefined;
  isUnreadable: boolean;
  /** It is the last that the operation began, and is not recorded as having succeeded. */
  isLast: boolean;
  /** The live object is older than the revision. */
  isOld: boolean;
  obstacle: HookObstacle | undefined;
  /** Of a Job or Pod that is last or in the way. Of one that is gone, what its events say. */
  health?: WorkloadHealth;
}

/** The clocks of Helm's machine and of the API server may differ. */
const CLOCK_SLACK_MS = 60_000;

const observed = new WeakMap<Observation, Promise<HookRun[]>>();

/** The hooks of the revision's install, upgrade, rollback or uninstall. A `helm test` hook is none of those. */
export function observeHookRuns(revision: Revision, seen: Observation, observer: Observer): Promise<HookRun[]> {
  return remember(observed, seen, () =>
    Promise.all(
      recordedRuns(revision, seen).map(async (recorded) => {
        const run = withLive(recorded, await readInstances(recorded, observer), revision);
        return { ...run, health: await readHookHealth(run, seen, observer) };
      }),
    ),
  );
}

/** What the record alone says. */
export function recordedRuns(revision: Revision, { release }: Observation): HookRun[] {
  const isUninstall = revision.status === 'uninstalling';
  const operation = isUninstall ? 'delete' : operationOf(revision);
  const began = Date.parse((isUninstall ? revision.deletedAt : revision.deployedAt) ?? '');
  const startOf = ({ startedAt }: Hook): number => Date.parse(startedAt ?? '');
  // A record keeps the runs of earlier operations too.
  const [last] = revision.hooks
    .filter((hook) => startOf(hook) >= began && hook.phase !== 'Succeeded' && eventOf(hook.events, operation))
    .toSorted((a, b) => startOf(b) - startOf(a));
  return revision.hooks.flatMap((hook) =>
    (eventOf(hook.events, operation) ? revision.objectsOfHook(hook) : []).map(({ ref, body }) => ({
      hook,
      event: eventOf(hookEvents(body), operation) ?? eventOf(hook.events, operation)!,
      ref: { ...ref, namespace: ref.namespace ?? release.namespace },
      name: formatObject(ref, release.namespace),
      body,
      live: undefined,
      isUnreadable: false,
      isLast: hook === last,
      isOld: false,
      obstacle: undefined,
    })),
  );
}

/** `instances` is undefined where they could not be read. */
export function withLive(run: HookRun, instances: readonly JsonObject[] | undefined, revision: Revision): HookRun {
  const live = instances?.toSorted((a, b) => createdAt(b) - createdAt(a))[0];
  if (!live) return { ...run, isUnreadable: !instances };
  return {
    ...run,
    live,
    name: run.name.replace(/[^/]+$/, () => textAt(live, 'metadata', 'name') ?? ''),
    // The server's times are whole seconds.
    isOld: createdAt(live) + 1000 <= Date.parse(revision.deployedAt ?? ''),
    obstacle: hookObstacle(run.body, live, revision.applyMethod),
  };
}

function eventOf(events: readonly string[], operation: string): string | undefined {
  return events.find((event) => event === `pre-${operation}` || event === `post-${operation}`);
}

async function readInstances(
  { ref, body }: HookRun,
  { cluster, optional }: Observer,
): Promise<JsonObject[] | undefined> {
  const resource = await cluster.discovery.resource(ref.apiVersion, ref.kind);
  if (!resource) return [];
  const reading = instancesOf(cluster, { ref, body }, ref.namespace!);
  return optional.read(reading, `get ${resource.plural}`, 'say what happened to a hook');
}

async function readHookHealth(
  { ref, live, hook, isLast, isUnreadable, obstacle }: HookRun,
  { masker, now }: Observation,
  { cluster, optional, scope }: Observer,
): Promise<WorkloadHealth | undefined> {
  if (!isHookTask(ref) || isUnreadable || !(isLast || obstacle)) return undefined;
  const options = { masker, now, optional, logs: scope.single };
  if (live) return readHealth(cluster, live, options);
  return readRemains(cluster, ref, { ...options, since: new Date(Date.parse(hook.startedAt!) - CLOCK_SLACK_MS) });
}
