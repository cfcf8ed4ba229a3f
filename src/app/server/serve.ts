import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { pino } from 'pino';
import { attempt, describeError, KedgeError } from '../../base/errors.js';
import type { Handler } from '../../commands/command.js';
import { commands } from '../../commands/table.js';
import { formatProblem } from '../../platform/config/yaml-file.js';
import { createClient, slackRefusal } from '../../platform/slack-api/api.js';
import { expireJournals } from '../../remediation/engine/journal/journals.js';
import { loadCatalogue } from '../../remediation/runbooks/catalogue.js';
import { startReports } from '../../workflows/reports/start-reports.js';
import { startRunWorker, sweepRuns } from '../../workflows/runs/run-queue.js';
import { Store } from '../../workflows/store.js';
import { openSlackEntryPoint } from '../slack/entry-point.js';
import { startHttpServer } from './http-server.js';
import { dataFolder, openPrivateStore } from './private-redis.js';
import { readServeSettings, type ServeSettings } from './settings.js';
import { assembleBot, type Bot } from './wiring.js';

type Stop = () => Promise<unknown> | void;

const SWEEP_MS = 1000;
const JOURNAL_SWEEP_MS = 6 * 3_600_000;
/** Within the 30 s that Kubernetes allows. A run that is cut off resumes from its journal. */
const SHUTDOWN_MS = 25_000;

export const serve: Handler = async ({ flags }, { config, env, fleet: loadFleet }) => {
  const settings = readServeSettings(flags.role, env);
  // By default the heap may quadruple between collections, and so hold the remains of several fleet scans.
  setFlagsFromString('--heap-growing-percent=50');
  const log = pino({
    level: settings.logLevel,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  await createClient(env, log)
    .auth.test()
    .catch((error: unknown) => {
      // While Slack is down, runs must still be finished.
      if (!slackRefusal(error)) return log.warn('Slack does not answer yet');
      throw new KedgeError('forbidden', `Slack does not accept SLACK_BOT_TOKEN: ${slackRefusal(error)}.`, {
        hint: "Copy it again from the app's OAuth & Permissions page.",
      });
    });
  const fleet = await loadFleet();
  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT'), once(process, 'SIGHUP')]);
  const own = env.REDIS_URL ? undefined : await openPrivateStore(dataFolder(env));
  if (own)
    log.warn(
      { folder: dataFolder(env) },
      'REDIS_URL is not set, so Kedge started a private Redis. This suits one process only',
    );
  const store = own?.store ?? (await Store.open(env.REDIS_URL!));

  const bot = assembleBot({ config, env, store, log, leaseMs: settings.leaseMs }, fleet);
  const stops: Stop[] = [];
  try {
    await Promise.race([start(bot, settings, stops), signalled]);
    await signalled;
    log.info('Stopping');
  } finally {
    const stopped = Promise.allSettled(stops.map(async (stop) => stop()))
      .then(() => bot.tasks.finish())
      .then(() => attempt(bot.publisher.publishAll()));
    await Promise.race([stopped, sleep(SHUTDOWN_MS, undefined, { ref: false })]);
    await own?.stop();
    store.close();
    // A library's reconnect timer must not keep a stopped bot alive.
    setTimeout(() => process.exit(), 200).unref();
  }
  return { json: undefined, view: () => [] };
};

async function start(bot: Bot, { roles, host, port }: ServeSettings, stops: Stop[]): Promise<void> {
  const { config, log, policy, tasks } = bot;
  // Importing blocks the event loop, so it is done before Slack is waiting for an answer.
  await Promise.all(commands.filter(({ terminalOnly }) => !terminalOnly).map((command) => command.load()));
  for (const problem of (await loadCatalogue(config)).problems)
    log.warn({ problem: formatProblem(problem) }, 'A runbook is not loaded');

  const door = roles.includes('slack') ? openSlackEntryPoint(bot) : undefined;
  if (door) stops.push(door.stop);
  if (port !== undefined) {
    const server = await startHttpServer(bot, door, host, port);
    stops.push(() => void server.close());
  }
  tasks.repeat('sweep runs', SWEEP_MS, () => sweepRuns(bot));
  tasks.repeat('publish runs', SWEEP_MS, () => bot.publisher.publishAll());
  stops.push(await startReports(bot, roles.includes('worker')));
  if (roles.includes('worker')) {
    stops.push(startRunWorker(bot));
    for (const member of policy.limitedFleet().members) {
      tasks.repeat(`expire journals on ${member.name}`, JOURNAL_SWEEP_MS, async () => {
        const problem = await attempt(
          member.open().then((cluster) => expireJournals(cluster.with({ signal: tasks.stopSignal }))),
        );
        if (problem) log.warn({ cluster: member.name, reason: describeError(problem) }, 'Could not expire journals');
      });
    }
  }
  await door?.connect();
  log.info({ roles, port, clusters: policy.limitedFleet().members.map(({ name }) => name) }, 'Kedge is ready');
}
