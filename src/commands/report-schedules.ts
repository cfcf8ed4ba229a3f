import type { Bot } from '../app/server/wiring.js';
import { attempt, KedgeError, refusal, suggest } from '../base/errors.js';
import { formatTime } from '../base/words.js';
import { clustersIn } from '../model/finding/report-scope.js';
import { heading, note, paragraph } from '../model/view/view.js';
import { nextTick } from '../platform/config/cron.js';
import { clusterNames } from '../workflows/reports/admit-report.js';
import { reportQueues, tickRetries } from '../workflows/reports/queues.js';
import { type Schedule, scheduleView } from '../workflows/reports/schedule.js';
import { scheduleEntries, syncSchedulers } from '../workflows/reports/schedulers.js';
import type { Store } from '../workflows/store.js';
import type { Context, Handler } from './command.js';
import { reportStore } from './report-input.js';
import { snoozesInForce, snoozesView } from './report-snooze.js';

const ADD_ONE = 'Add one with: report add NAME --cron "0 9 * * 1-5"';

export const listReports: Handler = async (_input, context) => {
  const store = await reportStore(context);
  const snoozes = await snoozesInForce(context, store);
  const reports = await Promise.all(
    (await visibleSchedules(context, store)).map(async (schedule) => {
      const last = (await store.reports.seen(schedule.name))?.last;
      const next = nextTick(schedule.cron, schedule.timezone).toISOString();
      return { ...schedule, next, last: last ? { at: last.at, outcome: last.outcome } : null };
    }),
  );
  return {
    json: { reports, snoozes },
    view: () => [
      ...(reports.length === 0 ? [paragraph(`No reports are scheduled. ${ADD_ONE}`)] : []),
      ...reports.flatMap((report) =>
        scheduleView(report, report.last ? `Last: ${formatTime(report.last.at)}, ${report.last.outcome}` : undefined),
      ),
      ...(snoozes.length > 0 ? [heading('Snoozed'), ...snoozesView(snoozes)] : []),
    ],
  };
};

export const removeReport: Handler = async ({ args: [name] }, context) => {
  const { slack, person } = context;
  const store = await reportStore(context);
  const schedule = await findSchedule(context, store, name);
  if (!schedule.author)
    throw refusal(`Report ${name} comes from Kedge's config.`, 'Take it out of the config, and restart the bot.');
  if (slack && schedule.author.id !== person.id) await assertMayRemove(slack.bot, person.id, schedule);
  const clusters = (await store.reports.botConfig())?.clusters ?? [];
  await store.reports.remove(schedule.name, scheduleEntries('removed', schedule, clusters, person));
  await attempt(store.database.call(() => syncSchedulers(store)));
  return {
    json: { removed: schedule },
    view: () => [paragraph(`Removed report ${name}. It no longer posts in `, { channel: schedule.channel }, '.')],
  };
};

export const reportNow: Handler = async ({ args: [name] }, context) => {
  const store = await reportStore(context);
  const { name: report, channel } = await findSchedule(context, store, name);
  const isServed = context.slack ?? ((await store.reports.botConfig())?.heldUntil ?? 0) > Date.now();
  await store.database.call(() =>
    reportQueues(store.database).reports.add('now', { report, asked: true }, tickRetries),
  );
  return {
    json: { report, channel, state: 'queued' },
    view: () => [
      paragraph(`Scanning for report ${report}. It will be posted in `, { channel }, '.'),
      ...(isServed ? [] : [note('No bot is running, so it waits for one.')]),
    ],
  };
};

/** In Slack: those of this channel, and those whose clusters the person may read here. */
async function visibleSchedules(context: Context, store: Store): Promise<Schedule[]> {
  const { slack } = context;
  const schedules = await store.reports.schedules();
  if (!slack) return schedules;
  const fleet = await attempt(context.fleet());
  const readable = fleet instanceof KedgeError ? [] : fleet.members.map(({ name }) => name);
  return schedules.filter(
    ({ channel, scope }) =>
      channel === slack.channel || clustersIn(scope, clusterNames(slack.bot)).every((name) => readable.includes(name)),
  );
}

/** Without a name, the only one. */
async function findSchedule(context: Context, store: Store, name: string | undefined): Promise<Schedule> {
  const schedules = await visibleSchedules(context, store);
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

/** Removing a report silences it, so it takes the standing that a snooze does, wherever anyone has that. */
async function assertMayRemove(bot: Bot, user: string, { name, scope, author }: Schedule): Promise<void> {
  for (const cluster of clustersIn(scope, clusterNames(bot))) {
    const { approvers, requesters = [] } = bot.policy.environmentOf(cluster);
    const people = [...approvers, ...requesters];
    if (people.length > 0 && !(await bot.directory.isIn(user, people))) {
      throw new KedgeError('forbidden', `You may not remove report ${name}.`, {
        hint: `Ask ${author?.name}, who added it, or someone who may fix ${cluster}.`,
      });
    }
  }
}
