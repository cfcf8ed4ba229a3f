import { attempt, KedgeError } from '../base/errors.js';
import { FORMAT } from '../base/stored-format.js';
import { listOf } from '../base/words.js';
import { clustersIn } from '../model/finding/report-scope.js';
import { heading, paragraph } from '../model/view/view.js';
import { reportSchema } from '../platform/config/schema.js';
import { type Admission, admitReport, clusterNames, noSuchCluster } from '../workflows/reports/admit-report.js';
import { delegate, reportQueues } from '../workflows/reports/queues.js';
import { type Schedule, scheduleView } from '../workflows/reports/schedule.js';
import { scheduleEntries, syncSchedulers } from '../workflows/reports/schedulers.js';
import type { Store } from '../workflows/store.js';
import type { Context, Handler, Input } from './command.js';
import { readOptions, reportStore } from './report-input.js';

const BOT_ANSWER_MS = 15_000;

export const addReport: Handler = async (input, context) => {
  const { slack, person } = context;
  const store = await reportStore(context);
  const botConfig = await store.reports.botConfig();
  const names = async (): Promise<string[]> => (await context.fleet()).members.map(({ name }) => name);
  const clusters = slack ? clusterNames(slack.bot) : (botConfig?.clusters ?? (await names()));
  const schedule = readSchedule(input, context, clusters);
  const { name, scope } = schedule;
  if (clustersIn(scope, clusters).length === 0) throw noSuchCluster(scope, slack ? await names() : clusters);
  const taken = new KedgeError('conflict', `There is already a report named ${name}.`, {
    hint: 'Choose another name, or remove that one first.',
  });
  if ((await store.reports.schedule(name)) ?? context.config.reports.some((report) => report.name === name))
    throw taken;

  if (slack) await admitReport(slack.bot, schedule);
  const isChecked =
    slack !== undefined || ((botConfig?.heldUntil ?? 0) > Date.now() && (await askBot(store, schedule)));
  if (!(await store.reports.add(schedule, scheduleEntries('added', schedule, clusters, person)))) throw taken;
  // The bot would do it within seconds.
  await attempt(store.database.call(() => syncSchedulers(store)));
  return {
    json: { report: schedule, channelChecked: isChecked },
    view: () => [
      heading('Report added', 'good'),
      ...scheduleView(schedule),
      ...(isChecked
        ? []
        : [paragraph('No running bot answered, so nothing has checked that Kedge may post in that channel.')]),
    ],
  };
};

function readSchedule(input: Input, { slack, person }: Context, clusters: readonly string[]): Schedule {
  const [name, ...words] = input.args;
  const given = readOptions(['cron', 'timezone', 'channel', 'scope', 'quiet'], words, input);
  const { cron, timezone, channel = slack?.channel, scope = clusters.length === 1 ? clusters[0] : undefined } = given;
  const usage = (problem: string, hint: string = 'See: help report add'): KedgeError =>
    new KedgeError('usage', problem, { hint });
  if (cron === undefined) throw usage('report add needs --cron.', 'For nine on weekdays: --cron "0 9 * * 1-5".');
  if (channel === undefined) throw usage('report add needs --channel in a terminal.', "Give the channel's ID (C…).");
  if (scope === undefined)
    throw usage(
      'report add needs --scope, since there is more than one cluster.',
      'Write cluster[/namespace[/glob]], or * for all.',
    );
  if (!/^(true|false)$/i.test(given.quiet ?? 'false')) throw usage('quiet must be true or false.');
  const quiet = given.quiet?.toLowerCase() === 'true';
  const { data, error } = reportSchema.safeParse({ name, cron, timezone, channel, scope, quiet });
  if (data) return { format: FORMAT, ...data, author: person };
  throw usage(`The report's ${listOf(error.issues.map(({ path, message }) => `${path.join('.')} ${message}`))}.`);
}

/** False if no worker answered. */
async function askBot({ database }: Store, admit: Schedule): Promise<boolean> {
  const answer = await database.call(() =>
    delegate<Admission>(reportQueues(database).reports, { admit }, BOT_ANSWER_MS),
  );
  if (answer?.problem) throw new KedgeError(answer.problem.code, answer.problem.message, answer.problem);
  return answer !== undefined;
}
