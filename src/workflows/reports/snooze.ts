import { groupBy, remember, unique } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { parseIsoTime } from '../../base/iso-time.js';
import type { FORMAT } from '../../base/stored-format.js';
import { DAY_MS, parseSpan } from '../../base/words.js';
import type { Person } from '../../model/run/run.js';
import {
  changesSince,
  findingKey,
  type FindingSummary,
  isWorse,
  type TrackedFinding,
  trackedIn,
} from './finding-summary.js';

const LONGEST_DAYS = 366;

/** One finding as it was, left out of every report for a while. It is kept after its end, so that each report can bring the finding back. */
export interface Snooze extends FindingSummary {
  format: typeof FORMAT;
  by: Person;
  reason: string;
  until: string;
}

/** A finding or a field, as it was when someone snoozed it. */
export interface SnoozedFinding extends TrackedFinding {
  snooze: Snooze;
}

/** By `findingKey`. A field can be snoozed both by itself and with its hotfix. */
export type SnoozeIndex = ReadonlyMap<string, readonly SnoozedFinding[]>;

export function indexSnoozes(snoozes: readonly Snooze[]): SnoozeIndex {
  return groupBy(
    snoozes.flatMap((snooze) => trackedIn(snooze).map((tracked) => ({ ...tracked, snooze }))),
    findingKey,
  );
}

export function isInForce({ until }: Pick<Snooze, 'until'>, now: Date): boolean {
  return Date.parse(until) > now.getTime();
}

/** The snoozes in force that were set on exactly this. */
export function covering(snoozes: SnoozeIndex, tracked: TrackedFinding, now: Date): SnoozedFinding[] {
  return (snoozes.get(findingKey(tracked)) ?? []).filter(
    (each) => isInForce(each.snooze, now) && changesSince(each, tracked).length === 0,
  );
}

/** The snoozes that keep a finding out of reports. None, if any of it has changed or grown worse since. */
export function snoozesHiding(snoozes: SnoozeIndex, finding: FindingSummary, now: Date): Snooze[] {
  const covers = trackedIn(finding).map((tracked) => covering(snoozes, tracked, now));
  const all = covers.flat();
  const isHidden = covers.every(({ length }) => length > 0) && all.some((each) => !isWorse(finding, each));
  return isHidden ? unique(all.map(({ snooze }) => snooze)) : [];
}

const indexes = new WeakMap<ReadonlyMap<string, Snooze>, SnoozeIndex>();

/** `snoozes` are by `findingKey`. */
export function isSnoozed(snoozes: ReadonlyMap<string, Snooze>, finding: FindingSummary, now: Date): boolean {
  const index = remember(indexes, snoozes, () => indexSnoozes([...snoozes.values()]));
  return snoozesHiding(index, finding, now).length > 0;
}

/** A date is the last day, in UTC, as in an ignore rule. */
export function parseEnd(text: string, now: Date): Date {
  const usage = (
    problem: string,
    hint: string = 'Give the last day (2027-01-31), a time (2027-01-31T09:00Z), or a span from now (7d).',
  ): Error => new KedgeError('usage', problem, { hint });
  const span = parseSpan(text);
  const end = span === undefined ? parseIsoTime(text, DAY_MS - 1000) : now.getTime() + span;
  if (end === undefined) throw usage('The end of the snooze is not a date, a time or a span.');
  if (end <= now.getTime()) throw usage('That snooze would already have ended.');
  if (end > now.getTime() + LONGEST_DAYS * DAY_MS)
    throw usage('A snooze lasts a year at most.', "To ignore drift for good, add an ignore rule to Kedge's config.");
  return new Date(end);
}
