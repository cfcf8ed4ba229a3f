import { KedgeError } from '../base/errors.js';
import { DAY_MS, formatTime, parseSpan, truncate } from '../base/words.js';
import { matchesAddress } from '../model/release/address.js';
import { addressOf } from '../model/run/run.js';
import { note, paragraph, table } from '../model/view/view.js';
import { uncheckedView } from '../sources/releases/scope-view.js';
import type { AuditEntry } from '../workflows/audit/audit-entry.js';
import { findAuditEntries } from '../workflows/runs/find-runs.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

const ROWS = 50;

export const audit: Handler = async (input, context) => {
  const { release = input.args[0], person, since, until } = input.flags;
  const [from, to] = [
    since ? parseTime('--since', since, 0) : -Infinity,
    until ? parseTime('--until', until, DAY_MS) : Infinity,
  ];
  const where = whereOf(input, context);
  const visible = await context.caller.visibility(where);
  const who = person?.replace(/^@/, '').toLowerCase();
  const matches = (entry: AuditEntry): boolean =>
    entry.target !== undefined &&
    visible(entry.target) &&
    (release === undefined ||
      matchesAddress(release, entry.target) ||
      addressOf(entry.target).endsWith(`/${release}`)) &&
    (who === undefined ||
      [entry.person ?? entry.requester].some(
        (each) => each?.id.toLowerCase() === who || each?.name.toLowerCase() === who,
      )) &&
    Date.parse(entry.at) >= from &&
    Date.parse(entry.at) < to;

  const store = await context.store();
  const { entries, unchecked } = await findAuditEntries(context, store?.audit, where, matches);
  const rows = entries
    .slice(-ROWS)
    .map(({ at, event, person: by, target, run, runbook, detail }) => [
      formatTime(at),
      event,
      by?.name ?? '',
      run ?? '',
      addressOf(target!),
      truncate(
        [event === 'requested' && `${runbook?.name}@${runbook?.version}`, detail].filter(Boolean).join(', '),
        120,
      ),
    ]);
  return {
    json: { entries, unchecked },
    jsonLines: () => entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
    view: () => [
      rows.length > 0
        ? table(['TIME', 'EVENT', 'WHO', 'RUN', 'TARGET', 'DETAIL'], rows)
        : paragraph('No audit entries match.'),
      ...(entries.length > ROWS ? [note(`These are the last ${ROWS} of ${entries.length}. All are in -o jsonl.`)] : []),
      ...(store ? [] : [note('REDIS_URL is not set, so this shows only runs that have a journal.')]),
      ...uncheckedView(unchecked),
    ],
    exitCode: exitCodeOf(unchecked.length > 0, false),
  };
};

/** A date alone is its start in UTC, plus `dayOffsetMs`. A time without a zone is UTC, as all that Kedge prints is. */
function parseTime(flag: string, text: string, dayOffsetMs: number): number {
  const span = parseSpan(text);
  if (span !== undefined) return Date.now() - span;
  const [, date, time, zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(?:UTC|(Z|[-+]\d\d:\d\d))?)?$/.exec(text) ?? [];
  const parsed = Date.parse(`${date}T${time ?? '00:00'}${zone}`) + (time ? 0 : dayOffsetMs);
  // `Date` reads 31 February as a day in March.
  if (!Number.isNaN(parsed) && new Date(date!).toISOString().startsWith(date!)) return parsed;
  throw new KedgeError('usage', `${flag} is not a time.`, {
    hint: 'Write 2027-01-31, 2027-01-31T09:00Z, or a span back such as 12h.',
  });
}
