import { type EventPlace, eventPlaceOf, type TimeWindow } from '../../analysis/timeline/event.js';
import type { ScopeTimeline } from '../../analysis/timeline/scope-timeline.js';
import { unique } from '../../base/collections.js';
import { attempt, describeError, KedgeError } from '../../base/errors.js';
import type { TargetName } from '../../model/run/run.js';
import { Fleet } from '../../platform/clusters/fleet.js';
import { FEW } from '../../platform/kube/object-reader.js';
import { releasesIn, type Scope, type Unchecked } from '../../sources/releases/scope.js';
import type { AlertStore } from '../alerts/alert-store.js';
import type { StoredAlert } from '../alerts/alert.js';
import { findRuns, type FoundRun, type RunSources } from '../runs/find-runs.js';
import type { RunStore } from '../runs/run-store.js';

export interface TimelineSources extends RunSources {
  store(): Promise<{ runs: RunStore; alerts: Pick<AlertStore, 'between'> } | undefined>;
}

/** Kedge's own memory, within what the caller may see. It is not yet narrowed to the scopes. */
export interface RunsAndAlerts {
  runs: FoundRun[];
  alerts: StoredAlert[];
  unchecked: Unchecked[];
  /** False without `REDIS_URL`. */
  hasRedis: boolean;
}

/** Journals are sought only in the clusters that have `answered`. A Redis that fails leaves them, and the rest of the timeline. */
export async function readRunsAndAlerts(
  sources: TimelineSources,
  answered: readonly Scope[],
  scopes: readonly Scope[],
  { since, until }: TimeWindow,
): Promise<RunsAndAlerts> {
  const names = answered.map(({ cluster }) => cluster.name);
  const fleet = new Fleet((await sources.fleet()).members.filter(({ name }) => names.includes(name)));
  const opened = await attempt(sources.store());
  const heard =
    opened instanceof KedgeError
      ? opened
      : await attempt(
          Promise.resolve(opened?.alerts.between(new Date(since), new Date(Math.min(until, LAST_TIME))) ?? []),
        );
  const store = opened instanceof KedgeError || heard instanceof KedgeError ? undefined : opened;
  const searched = { caller: sources.caller, fleet: async () => fleet, store: async () => store };
  const listings = await Promise.all(namespacesOf(scopes).map((namespace) => findRuns(searched, { namespace })));
  const visible = await sources.caller.visibility({});
  return {
    runs: listings.flatMap(({ found }) => found),
    alerts: (heard instanceof KedgeError ? [] : heard).filter(({ cluster, namespace }) =>
      visible({ cluster, namespace: namespace ?? '', name: '' }),
    ),
    unchecked: [
      ...(heard instanceof KedgeError
        ? [{ cluster: 'Redis', reason: `Alerts, and runs that never started, are missing. ${describeError(heard)}` }]
        : []),
      ...listings.flatMap(({ unchecked }) => unchecked),
    ],
    hasRedis: opened !== undefined,
  };
}

/** The latest that a `Date` holds. */
const LAST_TIME = 8.64e15;

/** Where their journals lie, which is where their objects go. Undefined is everywhere. */
function namespacesOf(scopes: readonly Scope[]): (string | undefined)[] {
  const all = unique(
    scopes.flatMap((scope) => [scope.namespace, ...releasesIn(scope).map(({ namespace }) => namespace)]),
  );
  return all.includes(undefined) || all.length > FEW ? [undefined] : all;
}

/** Where a run or an alert belongs in a scope's timeline. Undefined if it is about something else. */
export function placeWithin(
  { scope, owners }: Pick<ScopeTimeline, 'scope' | 'owners'>,
  about: Pick<TargetName, 'storageNamespace'> & { namespace: string | null; name: string | null },
): EventPlace | undefined {
  const { namespace, storageNamespace = namespace, name } = about;
  const isObject = name?.includes('/');
  const release = isObject
    ? owners.get(`${namespace}/${name!.replace(/\.[^/]*\//, '/')}`)
    : releasesIn(scope).find((each) => each.name === name && each.namespace === namespace);
  if (release) return eventPlaceOf(release);
  if (scope.single || ![namespace, storageNamespace, undefined].includes(scope.namespace)) return undefined;
  // Its release may have been uninstalled since.
  return { cluster: scope.cluster.name, namespace: storageNamespace, release: isObject ? null : name };
}
