import { unique } from '../base/collections.js';
import { attempt, KedgeError, suggest } from '../base/errors.js';
import { FORMAT } from '../base/stored-format.js';
import { count, formatTime, listOf } from '../base/words.js';
import { placeOf } from '../model/finding/finding.js';
import { targetOf } from '../model/finding/report-scope.js';
import { matchesAddress, parseAddress } from '../model/release/address.js';
import { addressOf } from '../model/run/run.js';
import { type Block, heading, paragraph, suggestions } from '../model/view/view.js';
import { auditEntry } from '../workflows/audit/audit-entry.js';
import { type FindingSummary, summaryOf } from '../workflows/reports/finding-summary.js';
import { currentFindings } from '../workflows/reports/latest.js';
import { isInForce, parseEnd, type Snooze } from '../workflows/reports/snooze.js';
import type { Store } from '../workflows/store.js';
import type { Context, Handler } from './command.js';
import { readOptions, reportStore } from './report-input.js';

const REASON_CHARACTERS = 500;

export const snooze: Handler = async (input, context) => {
  const isSetting = (word: string): boolean => /^(reason|until)=/.test(word);
  const given = readOptions(['reason', 'until'], input.args.filter(isSetting), input);
  const reason = given.reason?.trim();
  if (!reason || !given.until)
    throw new KedgeError('usage', 'A snooze needs a reason and an end.', { hint: 'Add --reason "why" --until 7d.' });
  if (reason.length > REASON_CHARACTERS)
    throw new KedgeError('limit', `The reason is longer than the limit of ${REASON_CHARACTERS} characters.`);
  const until = parseEnd(given.until, new Date()).toISOString();
  const store = await reportStore(context);
  const current = await readable(context, currentFindings(await store.reports.latest()));
  const words = input.args.filter((word) => !isSetting(word));
  const snoozes = (await select(context, current, words, 'finding in the latest reports')).map((finding): Snooze => ({
    format: FORMAT,
    ...summaryOf(finding),
    by: context.caller.person,
    reason,
    until,
  }));
  await save(context, store, snoozes, (what) => `snoozed until ${formatTime(until)}: ${reason} (${what})`);
  return {
    json: { snoozes },
    view: () => [heading(`Snoozed ${count(snoozes.length, 'finding')} in every report`), ...snoozesView(snoozes)],
  };
};

export const unsnooze: Handler = async ({ args }, context) => {
  const store = await reportStore(context);
  const until = new Date().toISOString();
  const lifted = (await select(context, await snoozesInForce(context, store), args, 'snooze')).map((each) => ({
    ...each,
    until,
  }));
  await save(context, store, lifted, (what) => `lifted the snooze of ${what}`);
  return {
    json: { lifted },
    view: () => [
      paragraph(
        `Lifted ${count(lifted.length, 'snooze')} on ${placeOf(lifted[0]!)}. The next report shows what still stands.`,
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

export function snoozesView(snoozes: readonly Snooze[]): Block[] {
  return snoozes.flatMap((each) => [
    paragraph({ code: placeOf(each) }, ` ${each.summary}`),
    paragraph(`Until ${formatTime(each.until)}, by ${each.by.name}: ${each.reason}`),
    suggestions({
      label: 'Lift snooze',
      command: ['report', 'unsnooze', addressOf(targetOf(each)), each.code, each.subject],
    }),
  ]);
}

async function readable<Item extends FindingSummary>(context: Context, items: Item[]): Promise<Item[]> {
  const visible = await context.caller.visibility({});
  return items.filter((item) => visible(targetOf(item)));
}

/** Those that RELEASE [CODE [SUBJECT]] names, all in one release, where the person may ask for fixes. */
async function select<Item extends FindingSummary>(
  { caller }: Context,
  items: Item[],
  [release = '', code, subject, ...extra]: readonly string[],
  noun: string,
): Promise<Item[]> {
  if (extra.length > 0)
    throw new KedgeError('usage', 'There are too many arguments.', { hint: 'Put quotes around text with spaces.' });
  parseAddress(release);
  const addresses = (among: Item[]): string[] => unique(among.map((item) => addressOf(targetOf(item))));
  const narrow = (
    among: Item[],
    typed: string | undefined,
    fits: (item: Item) => boolean,
    choices: string[],
  ): Item[] => {
    if (typed === undefined || among.some(fits)) return typed === undefined ? among : among.filter(fits);
    throw new KedgeError('not-found', `There is no ${noun} for ${typed}.`, {
      hint: suggest(typed, choices) ?? 'See: report list',
    });
  };
  const there = narrow(items, release, (item) => matchesAddress(release, targetOf(item)), addresses(items));
  if (addresses(there).length > 1)
    throw new KedgeError('ambiguous', `${release} could be ${listOf(addresses(there))}.`, {
      hint: 'Name one in full.',
    });
  await caller.assertMaySnooze(targetOf(there[0]!));
  const ofCode = narrow(
    there,
    code,
    (item) => item.code === code,
    there.map((item) => item.code),
  );
  return narrow(
    ofCode,
    subject,
    (item) => item.subject === subject,
    ofCode.map((item) => item.subject),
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
