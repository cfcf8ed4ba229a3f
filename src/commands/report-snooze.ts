import { unique } from '../base/collections.js';
import { attempt, KedgeError, suggest } from '../base/errors.js';
import { FORMAT } from '../base/stored-format.js';
import { count, formatTime, listOf } from '../base/words.js';
import { placeOf } from '../model/finding/finding.js';
import { targetOf } from '../model/finding/report-scope.js';
import { matchesAddress, parseAddress } from '../model/release/address.js';
import { addressOf } from '../model/run/run.js';
import { heading, note, paragraph } from '../model/view/view.js';
import { auditEntry } from '../workflows/audit/audit-entry.js';
import { type FindingSummary, summaryOf, trackedIn, versionOf } from '../workflows/reports/finding-summary.js';
import { currentFindings } from '../workflows/reports/latest.js';
import { isInForce, parseEnd, type Snooze } from '../workflows/reports/snooze.js';
import { snoozeView, withStatus } from '../workflows/reports/snooze-status.js';
import type { Store } from '../workflows/store.js';
import type { Context, Handler } from './command.js';
import { readOptions, reportStore } from './report-input.js';

const REASON_CHARACTERS = 500;

export const snooze: Handler = async (input, context) => {
  const isSetting = (word: string): boolean => /^(reason|until)=/.test(word);
  // A report's button says which version of the finding the person was looking at.
  const seen = input.args.find((word) => /^seen=[\da-f]+$/.test(word));
  const given = readOptions(['reason', 'until'], input.args.filter(isSetting), input);
  const reason = given.reason?.trim();
  if (!reason || !given.until)
    throw new KedgeError('usage', 'A snooze needs a reason and an end.', { hint: 'Add --reason "why" --until 7d.' });
  if (reason.length > REASON_CHARACTERS)
    throw new KedgeError('limit', `The reason is longer than the limit of ${REASON_CHARACTERS} characters.`);
  const until = parseEnd(given.until, new Date()).toISOString();
  const store = await reportStore(context);
  const latest = await store.reports.latest();
  const current = await readable(context, currentFindings(latest));
  const words = input.args.filter((word) => !isSetting(word) && word !== seen);
  const selected = (await select(context, current, words, 'finding in the latest reports')).map(
    ({ finding }) => finding,
  );
  const moved = seen && selected.find((finding) => seen !== `seen=${versionOf(finding)}`);
  if (moved)
    throw new KedgeError(
      'conflict',
      `Nothing was snoozed, because the finding has changed since that report. Now: ${moved.summary}`,
      {
        hint: 'To snooze it as it is now, use the newest report. To get one, run: report now',
      },
    );
  const snoozes = selected.map((finding): Snooze => ({
    format: FORMAT,
    ...summaryOf(finding),
    by: context.caller.person,
    reason,
    until,
  }));
  await save(context, store, snoozes, (what) => `snoozed until ${formatTime(until)}: ${reason} (${what})`);
  return {
    json: { snoozes },
    view: () => [
      heading(`Snoozed ${count(snoozes.length, 'finding')} in every report`),
      ...withStatus(snoozes, latest, new Date()).flatMap(snoozeView),
      note('A finding that changes or gets worse is reported again at once.'),
    ],
  };
};

export const unsnooze: Handler = async ({ args }, context) => {
  const store = await reportStore(context);
  const until = new Date().toISOString();
  const named = await select(context, await snoozesInForce(context, store), args, 'snooze');
  // A snooze of a hotfix is lifted whole, whichever of its fields is named.
  const lifted = unique(named.map(({ item }) => item)).map((each) => ({ ...each, until }));
  await save(context, store, lifted, (what) => `lifted the snooze of ${what}`);
  return {
    json: { lifted },
    view: () => [
      paragraph(
        `Lifted ${count(lifted.length, 'snooze')} on ${placeOf(lifted[0]!)}. The next report shows what is still wrong.`,
      ),
    ],
  };
};

export async function snoozesInForce(context: Context, store: Store): Promise<Snooze[]> {
  const now = new Date();
  const snoozes = (await store.reports.snoozes()).filter((each) => isInForce(each, now));
  const shown = await attempt(readable(context, snoozes));
  if (shown instanceof KedgeError && shown.code !== 'forbidden') throw shown;
  return shown instanceof KedgeError ? [] : shown.sort((a, b) => a.until.localeCompare(b.until));
}

async function readable<Item extends FindingSummary>(context: Context, items: Item[]): Promise<Item[]> {
  const visible = await context.caller.visibility({});
  return items.filter((item) => visible(targetOf(item)));
}

/**
 * What RELEASE [CODE [SUBJECT]] names, all in one release, where the person may ask for fixes. `finding` is the item
 * itself, or one of its fields.
 */
async function select<Item extends FindingSummary>(
  { caller }: Context,
  items: Item[],
  [release = '', code, subject, ...extra]: readonly string[],
  noun: string,
): Promise<{ item: Item; finding: FindingSummary }[]> {
  if (extra.length > 0)
    throw new KedgeError('usage', 'There are too many arguments.', { hint: 'Put quotes around text with spaces.' });
  parseAddress(release);
  const addresses = (among: Item[]): string[] => unique(among.map((item) => addressOf(targetOf(item))));
  const notFound = (typed: string, choices: string[]): KedgeError =>
    new KedgeError('not-found', `There is no ${noun} for ${typed}.`, {
      hint: suggest(typed, choices) ?? 'See: report list',
    });
  const there = items.filter((item) => matchesAddress(release, targetOf(item)));
  if (there.length === 0) throw notFound(release, addresses(items));
  if (addresses(there).length > 1)
    throw new KedgeError('ambiguous', `${release} could be ${listOf(addresses(there))}.`, {
      hint: 'Name one in full.',
    });
  await caller.assertMaySnooze(targetOf(there[0]!));
  const isNamed = (item: FindingSummary): boolean =>
    item.code === (code ?? item.code) && item.subject === (subject ?? item.subject);
  const named = there.flatMap((item) =>
    (isNamed(item) ? [item] : trackedIn(item).filter(isNamed)).map((finding) => ({ item, finding })),
  );
  if (named.length > 0) return named;
  const all = there.flatMap((item) => [item, ...trackedIn(item)]);
  const subjects = all.filter((item) => item.code === code).map((item) => item.subject);
  throw subjects.length > 0
    ? notFound(subject!, subjects)
    : notFound(
        code!,
        all.map((item) => item.code),
      );
}

function save(
  { caller: { person } }: Context,
  store: Store,
  snoozes: Snooze[],
  describe: (what: string) => string,
): Promise<void> {
  return store.reports.saveSnoozes(
    snoozes.map((each) => ({
      snooze: each,
      audit: auditEntry('report', { person, target: targetOf(each), detail: describe(`${each.code} ${each.subject}`) }),
    })),
  );
}
