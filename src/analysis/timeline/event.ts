import { asSentence, firstLines } from '../../base/words.js';
import { placeOfRelease, type ReleaseIdentity } from '../../model/release/outline.js';

/** Within one second, a cause is told before what it can lead to. */
const TYPES = ['revision', 'edit', 'run', 'warning', 'alert'] as const;
const MOST_DETAILS = 20;
const DETAILS_SHOWN = 3;

/** In milliseconds. `until` is not part of it. */
export interface TimeWindow {
  since: number;
  until: number;
}

export interface EventPlace {
  cluster: string;
  /** As `helm` takes it. Null for an alert that names none. */
  namespace: string | null;
  /** Where Flux puts the objects, if that is not `namespace`. */
  targetNamespace?: string;
  release: string | null;
}

/** One thing that happened. Masked, and plain data. */
export interface TimelineEvent extends EventPlace {
  /** When it began, in whole seconds. That is before the window if it only lasted into it. */
  at: string;
  endedAt?: string;
  type: (typeof TYPES)[number];
  /** The title and the first details, on one line. */
  summary: string;
  title: string;
  details: string[];
  /** Details beyond those that are kept. */
  moreDetails?: number;
  /** A revision's number or a sync's ID. Of a run, the revision that it wrote. */
  revision?: number;
  /** The revision that `details` compare it with. */
  comparedWith?: number;
  /** How a revision, a sync or a run ended, or whether an alert fired or resolved. */
  outcome?: string;
  object?: string;
  /** The field manager of an edit. */
  tool?: string;
  /** How often a warning was reported. */
  count?: number;
  /** The run that it is, or that it says it came from. */
  run?: string;
  requester?: string;
  approvers?: string[];
}

/** A change that can be seen in the cluster, which does not say when it was made. */
export interface UndatedChange extends EventPlace {
  object: string;
  summary: string;
}

export type EventFacts = Omit<TimelineEvent, keyof EventPlace | 'at' | 'endedAt' | 'summary' | 'details'> & {
  at: number;
  endedAt?: number;
  details?: string[];
};

export function eventPlaceOf(release: ReleaseIdentity): EventPlace {
  const { name, ...place } = placeOfRelease(release);
  return { ...place, release: name };
}

export function toTimelineEvent(place: EventPlace, facts: EventFacts): TimelineEvent {
  const { at, endedAt, type, title, details = [], ...rest } = facts;
  const more = (rest.moreDetails ?? 0) + Math.max(0, details.length - MOST_DETAILS);
  const kept = { details: details.slice(0, MOST_DETAILS), ...(more > 0 && { moreDetails: more }) };
  return {
    at: inSeconds(at),
    ...(endedAt !== undefined && endedAt > at && { endedAt: inSeconds(endedAt) }),
    ...place,
    type,
    summary: [title, ...firstDetails(kept)].map(asSentence).join(' '),
    title,
    ...rest,
    ...kept,
  };
}

export function firstDetails(
  { details, moreDetails = 0 }: Pick<TimelineEvent, 'details' | 'moreDetails'>,
  most: number = DETAILS_SHOWN,
): string[] {
  // One more takes no more room than counting it.
  const all = [...details, ...Array<string>(moreDetails).fill('')];
  return all.length === most + 1 && moreDetails === 0 ? all : firstLines(all, most);
}

/** False for a time that could not be read. */
export function overlapsWindow({ since, until }: TimeWindow, at: number, endedAt: number = at): boolean {
  return at < until && (at >= since || endedAt >= since);
}

/** Events of one type in one second keep their order. */
export function oldestFirst(events: readonly TimelineEvent[]): TimelineEvent[] {
  // A controller acts on an edit of its resource at once.
  const rank = ({ type, object = '' }: TimelineEvent): number =>
    type === 'edit' && /(^|\/)(HelmRelease|Application)\//.test(object) ? -1 : TYPES.indexOf(type);
  return events.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at) || rank(a) - rank(b));
}

/** Kubernetes keeps most times no more exactly. */
function inSeconds(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
