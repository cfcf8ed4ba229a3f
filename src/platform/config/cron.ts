import { CronExpressionParser } from 'cron-parser';
import { messageOf } from '../../base/errors.js';

const TICKS_SAMPLED = 100;

/** When a cron expression next fires, by the parser that BullMQ uses. It throws if that is never. */
export function nextTick(cron: string, timezone: string = 'UTC', after: Date = new Date()): Date {
  // The parser would pad a short expression, so that `0 9` meant something unasked for.
  if (!/^(@\w+|\S+(\s+\S+){4,5})$/.test(cron.trim()))
    throw new Error('must have five fields, such as "0 9 * * 1-5", or six with seconds first');
  try {
    return CronExpressionParser.parse(cron.trim(), { tz: timezone, currentDate: after }).next().toDate();
  } catch (cause) {
    throw new Error(`is not a cron expression that fires: ${messageOf(cause)}`, { cause });
  }
}

/** The shortest time between two ticks. It reckons in UTC, so that a change of the clocks shortens no day. */
export function shortestIntervalMs(cron: string): number {
  const ticks = CronExpressionParser.parse(cron.trim(), { tz: 'UTC', currentDate: new Date(0) })
    .take(TICKS_SAMPLED)
    .map((tick) => tick.getTime());
  return Math.min(...ticks.slice(1).map((tick, index) => tick - ticks[index]!));
}
