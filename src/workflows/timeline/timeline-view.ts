import type { Layout } from '../../analysis/explain/explain-view.js';
import { eventList, undatedList } from '../../analysis/timeline/event-view.js';
import type { EventPlace, TimelineEvent } from '../../analysis/timeline/event.js';
import { formatEnd } from '../../analysis/timeline/warning-events.js';
import { groupBy, unique } from '../../base/collections.js';
import { count, formatTime, listOf, truncate } from '../../base/words.js';
import { fitView, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import {
  type Block,
  heading,
  list,
  note,
  paragraph,
  type SuggestedCommand,
  suggestions,
} from '../../model/view/view.js';
import { uncheckedView } from '../../sources/releases/scope-view.js';
import type { Timeline } from './timeline.js';

export interface TimelineViewOptions {
  /** The subject is one release, so no event need name it. */
  single: boolean;
  /** `overview` keeps to one message. */
  layout?: Layout;
  /** The words that ask for this timeline again. */
  command: string[];
}

/** For the line that says who asked. */
const ROOM = MESSAGE_CHARACTERS - 300;
const MOST_IN_MESSAGE = { events: 40, lines: 8, characters: 300 };

export function describeWindow({ since, until }: Pick<Timeline, 'since' | 'until'>): string {
  return `${formatTime(since).slice(0, 19)} to ${formatEnd(Date.parse(since), Date.parse(until))} UTC`;
}

export function describeNoEvents({ unchecked, undated }: Timeline): string {
  const what = undated.length > 0 ? 'nothing that it can date to this window' : 'nothing in this window';
  const why =
    unchecked.length > 0
      ? 'It could not read everything, and some changes leave no trace'
      : 'Some changes leave no trace';
  return `Kedge found ${what}. ${why}, so that does not prove that nothing happened.`;
}

export function timelineView(timeline: Timeline, options: TimelineViewOptions): Block[] {
  if (options.layout !== 'overview') return viewOf(timeline, timeline.events, options);
  // A message that is cut loses its end, which has the latest events and what is missing.
  const { lines, characters, events } = MOST_IN_MESSAGE;
  const brief = {
    ...timeline,
    unchecked: timeline.unchecked
      .slice(0, lines / 2)
      .map((each) => ({ ...each, reason: truncate(each.reason, characters) })),
    notes:
      timeline.notes.length > lines
        ? [...timeline.notes.slice(0, 2), ...timeline.notes.slice(2 - lines)]
        : timeline.notes,
  };
  const unsaid = timeline.unchecked.length + timeline.notes.length - brief.unchecked.length - brief.notes.length;
  if (unsaid > 0)
    brief.notes = [...brief.notes, `${count(unsaid, 'more gap is', 'more gaps are')} in the postmortem draft.`];
  const isWarning = ({ type }: TimelineEvent): boolean => type === 'warning';
  const firstToGo = [...timeline.events.filter(isWarning), ...timeline.events.filter((event) => !isWarning(event))];
  for (let most = Math.min(events, firstToGo.length); ; most--) {
    const kept = new Set(firstToGo.slice(firstToGo.length - most));
    const view = viewOf(
      brief,
      timeline.events.filter((event) => kept.has(event)),
      options,
    );
    if (most === 0 || !fitView(view, ROOM).cut) return view;
  }
}

function viewOf(timeline: Timeline, shown: TimelineEvent[], { single, layout, command }: TimelineViewOptions): Block[] {
  const { subject, events, undated, before, notes, unchecked } = timeline;
  const placeOf = single ? undefined : namerOf([...events, ...undated]);
  const days = groupBy(shown, ({ at }) => at.slice(0, 10));
  const isOneDay =
    unique([timeline.since, timeline.until, ...days.keys()].map((time) => time.slice(0, 10))).length === 1;
  return [
    heading(`Timeline of ${subject}`),
    note(describeWindow(timeline), before ? `. ${before}` : ''),
    ...(events.length === 0 ? [paragraph(describeNoEvents(timeline))] : []),
    ...(shown.length < events.length
      ? [paragraph(describeLeftOut(events.filter((each) => !shown.includes(each))))]
      : []),
    ...[...days].flatMap(([day, some]) => [
      ...(isOneDay ? [] : [paragraph({ strong: day })]),
      eventList(some, { placeOf, mostDetails: layout === 'overview' ? 2 : 4 }),
    ]),
    ...undatedList(undated, { placeOf, most: layout === 'overview' ? 5 : Infinity }),
    ...uncheckedView(unchecked),
    heading('What may be missing'),
    ...(layout === 'overview' ? notes.map((text) => note(text)) : [list(notes)]),
    suggestions(...diffOffers(events), { label: 'Draft a postmortem', command: [...command, '-o', 'markdown'] }),
  ];
}

function describeLeftOut(events: readonly TimelineEvent[]): string {
  const counts = [...groupBy(events, ({ type }) => type)].map(([type, some]) => count(some.length, type));
  return `Too many for one message, so this leaves out the oldest ${listOf(counts)}. The postmortem draft has them all.`;
}

/** Names a place by no more than tells it from the others. */
export function namerOf(places: readonly EventPlace[]): (place: EventPlace) => string {
  const varies = (key: 'cluster' | 'namespace'): boolean => unique(places.map((place) => place[key])).length > 1;
  const [byCluster, byNamespace] = [varies('cluster'), varies('namespace')];
  return ({ cluster, namespace, release }) =>
    [byCluster || !namespace ? cluster : null, byCluster || byNamespace || !release ? namespace : null, release]
      .filter(Boolean)
      .join('/');
}

/** All that the last failed revision changed, or else the last one. */
function diffOffers(events: readonly TimelineEvent[]): SuggestedCommand[] {
  const compared = events.filter(({ comparedWith }) => comparedWith !== undefined);
  const last = compared.findLast(({ outcome }) => outcome === 'failed') ?? compared.at(-1);
  if (!last) return [];
  const { cluster, namespace, release, revision, comparedWith } = last;
  const command = ['diff', `${cluster}/${namespace}/${release}`, String(comparedWith), String(revision)];
  return [{ label: `Diff revision ${revision} of ${release}`, command }];
}
