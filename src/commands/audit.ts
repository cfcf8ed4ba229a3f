import { unique } from '../base/collections.js';
import { suggest } from '../base/errors.js';
import { DAY_MS, formatTime, listOf, truncate } from '../base/words.js';
import { matchesAddress } from '../model/release/address.js';
import { addressOf, describePerson, type TargetName } from '../model/run/run.js';
import { type Block, heading, note, paragraph, table } from '../model/view/view.js';
import { uncheckedView } from '../sources/releases/scope-view.js';
import type { AuditEntry } from '../workflows/audit/audit-entry.js';
import { entriesBy, peopleIn } from '../workflows/audit/by-person.js';
import { findAuditEntries } from '../workflows/runs/find-runs.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';
import { parseTimeFlag } from './time-flags.js';

const ROWS = 50;

export const audit: Handler = async (input, context) => {
  const [named] = input.args;
  const { release, person, since, until } = input.flags;
  const [from, to] = [
    since ? parseTimeFlag('--since', since, 0) : -Infinity,
    until ? parseTimeFlag('--until', until, DAY_MS) : Infinity,
  ];
  const where = whereOf(input, context);
  const visible = await context.caller.visibility(where);
  // A release's name can look like a run's ID, so the argument is tried as both.
  const isNamed = ({ run }: AuditEntry, target: TargetName): boolean =>
    named === undefined || run === named.toLowerCase() || isAbout(named, target);
  const matches = (entry: AuditEntry): boolean =>
    entry.target !== undefined &&
    visible(entry.target) &&
    isNamed(entry, entry.target) &&
    (release === undefined || isAbout(release, entry.target)) &&
    Date.parse(entry.at) >= from &&
    Date.parse(entry.at) < to;

  const store = await context.store();
  const { entries: all, unchecked } = await findAuditEntries(context, store?.audit, where, matches);
  const { entries, similar } = person === undefined ? { entries: all, similar: [] } : entriesBy(person, all);
  return {
    json: { entries, unchecked },
    jsonLines: () => entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
    view: () => [
      ...(entries.length > 0 ? entriesView(entries) : [paragraph(describeNone(person, all))]),
      ...(similar.length > 0 ? [note(`Not shown: the entries of ${listOf(similar)}, with a similar name.`)] : []),
      ...(store ? [] : [note('REDIS_URL is not set, so this shows only runs that have a journal.')]),
      ...uncheckedView(unchecked),
    ],
    exitCode: exitCodeOf(unchecked.length > 0, false),
  };
};

function isAbout(release: string, target: TargetName): boolean {
  return matchesAddress(release, target) || addressOf(target).endsWith(`/${release}`);
}

function describeNone(person: string | undefined, others: readonly AuditEntry[]): string {
  const hint = person && suggest(person, peopleIn(others));
  return hint ? `No audit entries match the person ${person}. ${hint}` : 'No audit entries match.';
}

/** What all entries of one run share is said once. */
function entriesView(entries: readonly AuditEntry[]): Block[] {
  const [onlyRun, ...otherRuns] = unique(entries.map(({ run }) => run));
  const isOneRun = onlyRun !== undefined && otherRuns.length === 0;
  const rows = entries.slice(-ROWS).map(({ at, event, person, target, run = '', runbook, detail }) => {
    const what = [event === 'requested' && `${runbook?.name}@${runbook?.version}`, detail].filter(Boolean).join(', ');
    const who = person ? describePerson(person) : '';
    return [formatTime(at), event, who, ...(isOneRun ? [] : [run, addressOf(target!)]), truncate(what, 120)];
  });
  return [
    ...(isOneRun ? [heading(`Run ${onlyRun} on ${addressOf(entries[0]!.target!)}`)] : []),
    table(['TIME', 'EVENT', 'WHO', ...(isOneRun ? [] : ['RUN', 'TARGET']), 'DETAIL'], rows),
    ...(entries.length > ROWS
      ? [note(`These are the last ${ROWS} of ${entries.length} entries. To get them all, add -o jsonl.`)]
      : []),
  ];
}
