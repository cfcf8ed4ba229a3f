import { attempt, KedgeError, refusal, suggest } from '../base/errors.js';
import { count, formatTime } from '../base/words.js';
import { heading, note, paragraph } from '../model/view/view.js';
import { nextTick } from '../platform/config/cron.js';
import { reportQueues } from '../workflows/reports/queues.js';
import { type Schedule, scheduleView } from '../workflows/reports/schedule.js';
import { scheduleEntries, syncSchedulers } from '../workflows/reports/schedulers.js';
import { snoozeView, withStatus } from '../workflows/reports/snooze-status.js';
import type { Store } from '../workflows/store.js';
import type { Context, Handler } from './command.js';
import { reportStore } from './report-input.js';
import { snoozesInForce } from './report-snooze.js';

const ADD_ONE = 'Add one with: report add NAME --cron "0 9 * * 1-5"';

export const listReports: Handler = async (_input, context) => {
  const store = await reportStore(context);
  const snoozes = withStatus(await snoozesInForce(context, store), await store.reports.latest(), new Date());
  const reports = await Promise.all(
    (await context.caller.visibleReports(await store.reports.schedules())).map(async (schedule) => {
      const { last, notBefore } = (await store.reports.seen(schedule.name)) ?? {};
      const earliest = new Date(Math.max(Date.now(), notBefore ? Date.parse(notBefore) : 0));
      return {
        ...schedule,
        next: nextTick(schedule.cron, schedule.timezone, earliest).toISOString(),
        last: last ? { at: last.at, outcome: last.outcome } : null,
        ...(notBefore && { limited: true }),
      };
    }),
  );
  const { length: skipped } = await store.reports.skipped();
  return {
    json: { reports, snoozes, skipped },
    view: () => [
      ...(reports.length === 0 ? [paragraph(`No reports are scheduled. ${ADD_ONE}`)] : []),
      ...reports.flatMap(({ next, last, limited, ...schedule }) => [
        ...scheduleView(schedule, new Date(next)),
        ...(last ? [note(`Last run: ${formatTime(last.at)}, ${last.outcome}`)] : []),
        ...(limited ? [note("It skips runs, because minReportInterval in Kedge's config allows fewer.")] : []),
      ]),
      ...(snoozes.length > 0 ? [heading('Snoozes'), ...snoozes.flatMap(snoozeView)] : []),
      ...(skipped > 0
        ? [
            note(
              `Skipped ${count(skipped, 'report or snooze', 'reports or snoozes')} that this Kedge cannot read. The bot's log says why.`,
            ),
          ]
        : []),
    ],
  };
};

export const removeReport: Handler = async ({ args: [name] }, context) => {
  const { caller } = context;
  const store = await reportStore(context);
  const schedule = await findSchedule(context, store, name);
  if (!schedule.author)
    throw refusal(`Report ${name} comes from Kedge's config.`, 'Take it out of the config, and restart the bot.');
  await caller.assertMayRemoveReport(schedule);
  const clusters = (await store.reports.botConfig())?.clusters ?? [];
  await store.reports.remove(schedule.name, scheduleEntries('removed', schedule, clusters, caller.person));
  await attempt(store.database.call(() => syncSchedulers(store)));
  return {
    json: { removed: schedule },
    view: () => [paragraph(`Removed report ${name}. It no longer posts in `, { channel: schedule.channel }, '.')],
  };
};

export const reportNow: Handler = async ({ args: [name] }, context) => {
  const store = await reportStore(context);
  const { name: report, channel } = await findSchedule(context, store, name);
  const { isRunning } = await context.reportHost(store);
  await store.database.call(() => reportQueues(store.database).reports.add('now', { report, asked: true }));
  return {
    json: { report, channel, state: 'queued' },
    view: () => [
      paragraph(`Scanning for report ${report}. It will be posted in `, { channel }, '.'),
      ...(isRunning ? [] : [note('No bot is running, so it waits for one.')]),
    ],
  };
};

/** Without a name, the only one. */
async function findSchedule(context: Context, store: Store, name: string | undefined): Promise<Schedule> {
  const schedules = await context.caller.visibleReports(await store.reports.schedules());
  const [found, ...others] = schedules.filter((schedule) => schedule.name === (name ?? schedule.name));
  if (found && others.length === 0) return found;
  const names = schedules.map((schedule) => schedule.name);
  if (found) throw new KedgeError('ambiguous', 'Say which report.', { hint: `Choose from: ${names.join(', ')}.` });
  throw new KedgeError(
    'not-found',
    name === undefined ? 'No reports are scheduled.' : `There is no report named ${name}.`,
    {
      hint: suggest(name ?? '', names) ?? ADD_ONE,
    },
  );
}
