import { renderTerminal } from '../../../src/model/view/terminal.js';
import { compare } from '../../../src/workflows/reports/compare.js';
import { composeReport } from '../../../src/workflows/reports/compose.js';
import { afterTelling, seenBy } from '../../../src/workflows/reports/seen.js';

export const schedule = { name: 'morning', scope: '*', channel: 'C0OPS' };
export const day = (number) => new Date(Date.UTC(2026, 2, number, 8));
export const nothing = seenBy(schedule, undefined);

/** One tick that is posted whole, on day `number`. */
export function report(seen, scans, number, snoozes = []) {
  const comparison = compare(seen, scans, snoozes, day(number));
  const parts = composeReport(schedule, day(number).getTime(), comparison);
  const told = parts.map((part) => part.told).reduce(afterTelling, { ...seen, findings: comparison.upkeep.seen });
  return { ...comparison, parts, seen: told, text: renderTerminal(parts[0].view) };
}
