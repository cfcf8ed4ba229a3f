import { unique } from '../../base/collections.js';
import { count } from '../../base/words.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { releasesIn, type Scope, type Unchecked } from '../../sources/releases/scope.js';
import { activeReleases } from './active-releases.js';
import { pickRecords } from './pick-records.js';
import { readTraces } from './read-traces.js';
import {
  describeDeployBefore,
  ownersIn,
  type ReleaseTimeline,
  releaseTimeline,
  type TimelineQuestion,
} from './release-timeline.js';
import { TimelineSurroundings } from './surroundings.js';

/** What one cluster remembers of a scope. */
export interface ScopeTimeline extends Omit<ReleaseTimeline, 'unread'> {
  scope: Scope;
  unchecked: Unchecked[];
  /** The release of each object that was read, by `namespace/Kind/name`. */
  owners: Map<string, ReleaseOutline>;
  /** Of a single release, its last deploy before the window. */
  before?: string;
}

/** A release that fails and is retried can write a revision a minute. */
const MOST_REVISIONS = { single: 100, wide: 20 };

export async function scopeTimeline(scope: Scope, asked: Omit<TimelineQuestion, 'reader'>): Promise<ScopeTimeline> {
  const { cluster, single } = scope;
  const { window, optional } = asked;
  const question = { ...asked, reader: cluster.access };
  const surroundings = new TimelineSurroundings(scope, window, optional);
  const active = single ? new Set(releasesIn(scope)) : await activeReleases(scope, window, surroundings);
  const releases = scope.releases.filter((release) => active.has(release));
  const declared = scope.declared.filter((release) => active.has(release));
  const most = single ? MOST_REVISIONS.single : MOST_REVISIONS.wide;

  const found: ReleaseTimeline[] = [];
  const owners = new Map<string, ReleaseOutline>();
  let before: string | undefined;
  for await (const traces of readTraces({ ...scope, releases, declared }, (each) =>
    pickRecords(each, window, most, single),
  )) {
    const objects = ownersIn(traces);
    found.push(await releaseTimeline(traces, await surroundings.about(objects), question));
    for (const object of objects) owners.set(formatObject({ apiVersion: '', ...object }), traces.release);
    // Where an Application has taken over from Helm, it comes last.
    if (single) before = describeDeployBefore(traces, window.since) ?? before;
  }
  const unclaimed = single ? 0 : surroundings.countUnclaimed();
  const leftOut = `Left out: ${count(unclaimed, 'warning')} on ${cluster.name} about objects that Kedge cannot tie to a release. To see them: kubectl events --types=Warning`;
  return {
    scope,
    events: found.flatMap(({ events }) => events),
    undated: found.flatMap(({ undated }) => undated),
    forgotten: [
      ...found.flatMap(({ forgotten }) => forgotten),
      ...(unclaimed > 0 ? [`${leftOut} ${scope.namespace ? `-n ${scope.namespace}` : '-A'}`] : []),
    ],
    unchecked: unique([...found.flatMap(({ unread }) => unread), ...surroundings.unread]).map((reason) => ({
      cluster: cluster.name,
      reason,
    })),
    owners,
    before,
  };
}
