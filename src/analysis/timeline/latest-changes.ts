import { unique } from '../../base/collections.js';
import { type Block, heading, note, paragraph } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { oldestFirst, type TimelineEvent, type UndatedChange } from './event.js';
import { eventList, undatedList } from './event-view.js';
import { pickRecords } from './pick-records.js';
import { readTraces } from './read-traces.js';
import { releaseTimeline } from './release-timeline.js';

export interface LatestChanges {
  /** Oldest first. */
  events: TimelineEvent[];
  undated?: UndatedChange[];
  unchecked: Unchecked[];
}

const MOST_REVISIONS = 3;
const MOST_EVENTS = 4;
const MOST_LINES = 2;

/** The last few revisions, syncs and hand edits of a scope's one release, however old. Masked for the scope's reader. */
export async function latestChanges(
  scope: Scope,
  { config, now }: { config: Config; now: Date },
): Promise<LatestChanges> {
  const { cluster } = scope;
  const window = { since: -Infinity, until: Infinity };
  const optional = new OptionalReads();
  const question = { window, ignore: config.ignore, now, reader: cluster.access, optional };
  const found = [];
  for await (const traces of readTraces(scope, (release) => pickRecords(release, window, MOST_REVISIONS)))
    found.push(await releaseTimeline(traces, { warnings: [], owners: [] }, question));
  const all = oldestFirst(found.flatMap(({ events }) => events));
  const deploys = all.filter(({ type }) => type === 'revision').slice(-MOST_REVISIONS);
  // However many edits came after it, the last deploy is told.
  const others = all.filter((event) => event.type === 'edit' || deploys.slice(0, -1).includes(event));
  const kept = new Set([...deploys.slice(-1), ...others.slice(1 - MOST_EVENTS)]);
  return {
    events: all.filter((event) => kept.has(event)),
    undated: found.flatMap(({ undated }) => undated),
    unchecked: unique([...found.flatMap(({ unread }) => unread), ...optional.notes()]).map((reason) => ({
      cluster: cluster.name,
      reason,
    })),
  };
}

export function latestChangesView({ events, undated = [], unchecked }: LatestChanges): Block[] {
  const changes = [
    ...(events.length > 0 ? [eventList(events, { withDate: true, mostDetails: MOST_LINES })] : []),
    ...undatedList(undated, { most: MOST_LINES }),
  ];
  return [
    heading('Latest changes (UTC)'),
    ...(changes.length > 0 ? changes : [paragraph('Kedge found no record of a deploy or a hand edit.')]),
    ...unchecked.slice(0, MOST_LINES).map(({ reason }) => note(`This may not be all. ${reason}`)),
  ];
}
