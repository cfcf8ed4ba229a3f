import {
  oldestFirst,
  overlapsWindow,
  type TimelineEvent,
  type TimeWindow,
  type UndatedChange,
} from '../../analysis/timeline/event.js';
import { type ScopeTimeline, scopeTimeline } from '../../analysis/timeline/scope-timeline.js';
import { groupBy, unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import { HIDDEN, HIDDEN_NOTE } from '../../model/masking/free-texts.js';
import type { Config } from '../../platform/config/config.js';
import { describeNoReleases } from '../../sources/releases/scope-view.js';
import { optionalReadsOf, releasesIn, type Scope, type Unchecked } from '../../sources/releases/scope.js';
import { withUndos } from '../runs/undone.js';
import { alertEvents } from './alert-events.js';
import { describeBlindSpots } from './blind-spots.js';
import { replacedEdits } from './replaced-edits.js';
import { withRuns } from './run-events.js';
import { placeWithin, readRunsAndAlerts, type RunsAndAlerts, type TimelineSources } from './runs-and-alerts.js';

/** Masked, and plain data. */
export interface Timeline {
  /** Such as "prod/shop/web" or "namespace shop of prod". */
  subject: string;
  since: string;
  until: string;
  /** Oldest first. */
  events: TimelineEvent[];
  undated: UndatedChange[];
  /** Of one release, its last deploy before the window, as a sentence. */
  before?: string;
  /** What is not remembered, or needs a further permission. It changes no exit status. */
  notes: string[];
  unchecked: Unchecked[];
}

export async function buildTimeline(
  sources: TimelineSources & { config: Config },
  resolved: { scopes: Scope[]; unchecked: Unchecked[] },
  window: TimeWindow,
  now: Date,
): Promise<Timeline> {
  const { config } = sources;
  const optional = optionalReadsOf(resolved.scopes);
  // A cluster that has not answered is named once, and is not waited for again.
  const hasFailed = (scope: Scope): boolean =>
    releasesIn(scope).length === 0 && resolved.unchecked.some(({ cluster }) => cluster === scope.cluster.name);
  const answered = resolved.scopes.filter((scope) => !hasFailed(scope));
  const [stored, ...remembered] = await Promise.all([
    readRunsAndAlerts(sources, answered, resolved.scopes, window),
    ...resolved.scopes.map((scope) =>
      hasFailed(scope) ? unread(scope) : scopeTimeline(scope, { window, ignore: config.ignore, now, optional }),
    ),
  ]);
  const events = oldestFirst(remembered.flatMap((each) => mergeEvents(each, stored, window)));
  const undated = distinct(
    remembered.flatMap((each) => each.undated),
    (change) => [change],
  );
  const fleet = await sources.fleet();
  const storedOn = [
    ...stored.alerts.map(({ cluster }) => cluster),
    ...stored.runs
      .filter(({ run, journals }) => journals.length === 0 && overlapsWindow(window, Date.parse(run.createdAt)))
      .map(({ run }) => run.target.cluster),
  ];
  const isHiding = [...events.flatMap(({ details }) => details), ...undated.map(({ summary }) => summary)].some(
    (text) => text.includes(HIDDEN.slice(0, -1)),
  );
  return {
    subject: describeScopes(resolved.scopes),
    since: new Date(window.since).toISOString(),
    until: new Date(Math.min(window.until, now.getTime())).toISOString(),
    events,
    undated,
    before: remembered[0]?.before,
    notes: [
      ...(answered.length > 0 && answered.flatMap(releasesIn).length === 0 ? [describeNoReleases(answered)] : []),
      ...optional.notes(),
      ...remembered.flatMap(({ forgotten }) => forgotten),
      ...describeBlindSpots({
        window,
        now: now.getTime(),
        scopes: resolved.scopes,
        hasRedis: stored.hasRedis,
        hearsAlerts: config.alerts.length + stored.alerts.length > 0,
        unknownClusters: unique(storedOn).filter((name) => !fleet.knows(name)),
      }),
      ...(isHiding && answered.some(({ cluster }) => !cluster.access.readsFreeText) ? [HIDDEN_NOTE] : []),
    ],
    unchecked: distinct(
      [...resolved.unchecked, ...remembered.flatMap(({ unchecked }) => unchecked), ...stored.unchecked],
      ({ cluster, reason }) => [cluster, reason],
    ),
  };
}

function unread(scope: Scope): ScopeTimeline {
  return { scope, events: [], undated: [], forgotten: [], unchecked: [], owners: new Map() };
}

function mergeEvents(remembered: ScopeTimeline, stored: RunsAndAlerts, window: TimeWindow): TimelineEvent[] {
  const { name: cluster } = remembered.scope.cluster;
  // A journal speaks for the cluster where it lies, whatever its run calls that.
  const found = stored.runs.filter(
    ({ run, journals }) => (journals[0]?.cluster.name ?? run.target.cluster) === cluster,
  );
  const runs = withUndos(found.map(({ run }) => run))
    .flatMap((run, index) => {
      const place = placeWithin(remembered, run.target);
      return place ? [{ run, place, journals: found[index]!.journals }] : [];
    })
    .reverse();
  const alerts = stored.alerts.flatMap((alert) => {
    const place =
      alert.cluster === cluster && placeWithin(remembered, { ...alert, name: alert.release ?? alert.object });
    return place ? [{ alert, place }] : [];
  });
  const replaced = runs.flatMap(({ place, journals }) =>
    journals.flatMap((journal) => replacedEdits(place, journal, window)),
  );
  // An edit may be left on the object and be in a journal too, and a stale record shares its objects with its successor.
  const once = distinct([...remembered.events, ...replaced], identityOfEvent);
  return [...withRuns(once, runs, window), ...alertEvents(alerts, window)];
}

function identityOfEvent({ type, at, namespace, release, object, tool, title }: TimelineEvent): unknown[] {
  return type === 'edit' ? [at, namespace, object, tool] : [at, namespace, release, title];
}

/** The first of each. */
function distinct<Item>(items: readonly Item[], keyOf: (item: Item) => unknown[]): Item[] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()].map(([first]) => first);
}

function describeScopes(scopes: readonly Scope[]): string {
  const [first] = scopes;
  if (first?.single) return releasesIn(first)[0]!.address;
  const places = groupBy(scopes, ({ namespace }) => namespace);
  const described = [...places].map(([namespace, some]) => {
    const clusters = listOf(some.map(({ cluster }) => cluster.name));
    return namespace === undefined ? clusters : `namespace ${namespace} of ${clusters}`;
  });
  return listOf(described) || 'no cluster';
}
