import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import type { FORMAT } from '../../base/stored-format.js';
import { DAY_MS, parseSpan } from '../../base/words.js';
import type { Person } from '../../model/run/run.js';
import { findingKey, type FindingSummary, isWorse } from './finding-summary.js';

const LONGEST_DAYS = 366;

/** One finding, left out of every report for a while. It is kept after its end, so that each report can bring the finding back. */
export interface Snooze extends FindingSummary {
  format: typeof FORMAT;
  by: Person;
  reason: string;
  until: string;
}

export function isInForce({ until }: Snooze, now: Date): boolean {
  return Date.parse(until) > now.getTime();
}

/** A finding that has grown worse is no longer the one that was snoozed. */
export function silences(snooze: Snooze | undefined, finding: FindingSummary, now: Date): boolean {
  return snooze !== undefined && isInForce(snooze, now) && !isWorse(finding, snooze);
}

/** A date is the last day, in UTC, as in an ignore rule. */
export function parseEnd(text: string, now: Date): Date {
  const usage = (
    problem: string,
    hint: string = 'Give the last day, such as 2027-01-31, or a span such as 7d.',
  ): Error => new KedgeError('usage', problem, { hint });
  const span = parseSpan(text);
  if (span === undefined && !z.iso.date().safeParse(text).success) throw usage('--until is not a date or a span.');
  const length = span ?? Date.parse(text) + DAY_MS - 1000 - now.getTime();
  if (length <= 0) throw usage('That snooze would already have ended.');
  if (length > LONGEST_DAYS * DAY_MS)
    throw usage('A snooze lasts a year at most.', "To set drift aside for good, add an ignore rule to Kedge's config.");
  return new Date(now.getTime() + length);
}

/** `snoozes` are by `findingKey`. */
export function isSnoozed(snoozes: ReadonlyMap<string, Snooze>, finding: FindingSummary, now: Date): boolean {
  return silences(snoozes.get(findingKey(finding)), finding, now);
}
