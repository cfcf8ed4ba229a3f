import type { TimeWindow } from '../analysis/timeline/event.js';
import { KedgeError } from '../base/errors.js';
import { parseIsoTime } from '../base/iso-time.js';
import { DAY_MS, formatTime, parseSpan } from '../base/words.js';
import type { Flags } from './flags.js';

/** A date alone is its start, plus `dayOffsetMs`. */
export function parseTimeFlag(flag: string, text: string, dayOffsetMs: number, now: number = Date.now()): number {
  const span = parseSpan(text);
  const time = span === undefined ? parseIsoTime(text, dayOffsetMs) : now - span;
  if (time !== undefined) return time;
  throw new KedgeError('usage', `${flag} is not a time.`, {
    hint: 'Give a date (2027-01-31), a time (2027-01-31T09:00Z), or how long ago (12h).',
  });
}

/** Without `--until` it has no end, so that a server whose clock is ahead hides nothing. */
export function windowOfFlags(flags: Pick<Flags, 'since' | 'until'>, defaultMs: number, now: number): TimeWindow {
  const until = flags.until ? Math.max(0, parseTimeFlag('--until', flags.until, DAY_MS, now)) : Infinity;
  const start = flags.since ? parseTimeFlag('--since', flags.since, 0, now) : Math.min(until, now) - defaultMs;
  // Kubernetes drops the fractions of a second.
  const since = Math.max(0, Math.floor(start / 1000) * 1000);
  if (since > now)
    throw new KedgeError('usage', `--since is in the future: it is ${formatTime(now)} now.`, {
      hint: 'A time without a zone is read as UTC. For another zone, write it like 2027-01-31T09:00+01:00.',
    });
  if (Math.max(start, since) >= until)
    throw new KedgeError('usage', `--since (${formatTime(since)}) is not before --until (${formatTime(until)}).`, {
      hint: 'A span counts back from now, so --since takes the longer one: --since 3h --until 1h.',
    });
  return { since, until };
}
