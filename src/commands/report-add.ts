import { attempt, KedgeError } from '../base/errors.js';
import { FORMAT } from '../base/stored-format.js';
import { count, listOf } from '../base/words.js';
import { clustersIn } from '../model/finding/report-scope.js';
import { heading, list, suggestions } from '../model/view/view.js';
import { reportSchema } from '../platform/config/schema.js';
import { noSuchCluster } from '../workflows/reports/admit-report.js';
import { frequencyWarnings } from '../workflows/reports/frequency.js';
import { type Schedule, scheduleView } from '../workflows/reports/schedule.js';
import { scheduleEntries, syncSchedulers } from '../workflows/reports/schedulers.js';
import type { Context, Handler, Input } from './command.js';
import { readOptions, reportStore } from './report-input.js';

const NO_BOT = 'No running bot answered, so Kedge has not checked the namespace, or that it may post in that channel.';

export const addReport: Handler = async (input, context) => {
  const { caller } = context;
  const store = await reportStore(context);
  const host = await context.reportHost(store);
  const clusters = host.clusters ?? (await context.fleet()).names;
  const schedule = readSchedule(input, context, clusters);
  const { name, scope } = schedule;
  if (clustersIn(scope, clusters).length === 0) throw noSuchCluster(scope, await caller.visibleClusters(clusters));
  const taken = new KedgeError('conflict', `There is already a report named ${name}.`, {
    hint: 'Choose another name, or remove that one first.',
  });
  if ((await store.reports.schedule(name)) ?? context.config.reports.some((report) => report.name === name))
    throw taken;

  const admitted = await host.admit(schedule);
  if (!(await store.reports.add(schedule, scheduleEntries('added', schedule, clusters, caller.person)))) throw taken;
  // The bot would do it within seconds.
  await attempt(store.database.call(() => syncSchedulers(store)));
  const warnings = [...(admitted ?? [NO_BOT]), ...frequencyWarnings(schedule)];
  return {
    json: { report: schedule, channelChecked: admitted !== undefined, warnings },
    view: () => [
      ...(warnings.length > 0
        ? [heading(`Report added, with ${count(warnings.length, 'warning')}`, 'warning'), list(warnings)]
        : [heading('Report added', 'good')]),
      ...scheduleView(schedule),
      suggestions(
        { label: 'Run it now', command: ['report', 'now', name] },
        ...(warnings.length > 0 ? [{ label: 'Remove it', command: ['report', 'remove', name] }] : []),
      ),
    ],
  };
};

function readSchedule(input: Input, { caller, defaults }: Context, clusters: readonly string[]): Schedule {
  const [name, ...words] = input.args;
  const given = readOptions(['cron', 'timezone', 'channel', 'scope', 'quiet'], words, input);
  const { cron, timezone, channel = defaults.channel, scope = clusters.length === 1 ? clusters[0] : undefined } = given;
  const usage = (problem: string, hint: string = 'See: help report add'): KedgeError =>
    new KedgeError('usage', problem, { hint });
  if (cron === undefined) throw usage('report add needs --cron.', 'For 9:00 on weekdays, add: --cron "0 9 * * 1-5".');
  if (channel === undefined) throw usage('report add needs --channel in a terminal.', "Give the channel's ID (C…).");
  if (scope === undefined)
    throw usage(
      'report add needs --scope, since there is more than one cluster.',
      'Give a cluster (prod), a namespace in it (prod/shop), or * for everything.',
    );
  if (!/^(true|false)$/i.test(given.quiet ?? 'false')) throw usage('quiet must be true or false.');
  const quiet = given.quiet?.toLowerCase() === 'true';
  const { data, error } = reportSchema.safeParse({ name, cron, timezone, channel, scope, quiet });
  if (data) return { format: FORMAT, ...data, author: caller.person };
  throw usage(`The report's ${listOf(error.issues.map(({ path, message }) => `${path.join('.')} ${message}`))}.`);
}
