import type { Logger } from 'pino';
import { attempt, describeError } from '../../base/errors.js';
import { Tasks } from '../../base/tasks.js';
import { commands } from '../../commands/table.js';
import { isFinished } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { formatProblem } from '../../platform/config/yaml-file.js';
import { openQueue } from '../../platform/redis/queues.js';
import { createClient } from '../../platform/slack-api/api.js';
import { Directory } from '../../platform/slack-api/directory.js';
import { Messenger } from '../../platform/slack-api/messenger.js';
import { expireJournals } from '../../remediation/engine/journal/journals.js';
import { loadCatalogue } from '../../remediation/runbooks/catalogue.js';
import { Policy } from '../../workflows/access/policy.js';
import { RunAccess } from '../../workflows/access/run-access.js';
import { Announcer } from '../../workflows/announcements/announcer.js';
import { reportQueues } from '../../workflows/reports/queues.js';
import { startReportWorkers } from '../../workflows/reports/report-worker.js';
import { offerConfig, syncSchedulers } from '../../workflows/reports/schedulers.js';
import { Approvals } from '../../workflows/runs/approvals.js';
import { Publisher } from '../../workflows/runs/publisher.js';
import { enqueueRun, RUN_QUEUE, type RunJob, startRunWorker } from '../../workflows/runs/run-queue.js';
import { RunSweeper } from '../../workflows/runs/run-sweeper.js';
import type { Store } from '../../workflows/store.js';
import { startWatches } from '../../workflows/watches/start-watches.js';
import { openSlackEntryPoint } from '../slack/entry-point.js';
import { HOOK_PATH } from './alert-hook.js';
import { alertWarnings, runbookWarnings, wireAlerts } from './alert-wiring.js';
import { startHttpServer } from './http-server.js';
import { Metrics } from './metrics.js';
import type { ServeSettings } from './settings.js';

const SWEEP_MS = 1000;
const JOURNAL_SWEEP_MS = 6 * 3_600_000;

export interface BotSetup {
  config: Config;
  env: NodeJS.ProcessEnv;
  settings: ServeSettings;
  fleet: Fleet;
  store: Store;
  log: Logger;
}

/** Builds the workflows, and gives each the parts that it names. They reach clusters only through the policy. */
export function wireBot({ config, env, settings, fleet, store, log }: BotSetup): {
  start(): Promise<void>;
  stop(): Promise<unknown>;
} {
  const { roles, host, port, leaseMs } = settings;
  const { database, runs, audit, reports, buttons } = store;
  const client = createClient(env, log);
  const messenger = new Messenger(client, buttons);
  const policy = new Policy(config, fleet, new Directory(client));
  const publisher = new Publisher(config, runs, database, messenger, leaseMs, log);
  const access = new RunAccess(policy, audit, log);
  const approvals = new Approvals({ runs, policy, access, publisher, log });
  const runQueue = openQueue<RunJob>(RUN_QUEUE, database);
  const metrics = new Metrics([runQueue, ...Object.values(reportQueues(database))], () => reports.latest(), database);
  const announcer = new Announcer({ database, messenger, leaseMs, log });
  const { registry } = metrics;
  const alerts = wireAlerts({ config, settings, store, policy, approvals, messenger, announcer, registry, log });
  const sweeper = new RunSweeper({ runs, runQueue, policy, leaseMs, log });
  const tasks = new Tasks(log);
  const stops: (() => Promise<unknown> | void)[] = [];

  // The sweeps would do all this within seconds; doing it now only saves the wait.
  runs.onChange = ({ id, state, runbook }, before) => {
    void tasks.track(publisher.tryPublish(id));
    if (state === before?.state) return;
    log.info({ run: id, state }, 'Run state');
    if (state === 'queued') void tasks.track(enqueueRun(runQueue, id).catch(() => {}));
    if (isFinished(state)) metrics.runs.inc({ runbook: runbook.name, outcome: state });
  };

  const startWorkers = (): void => {
    const timeScan = (cluster: string): (() => void) => metrics.scanSeconds.startTimer({ cluster });
    stops.push(
      startReportWorkers({ config, policy, database, reports, messenger, timeScan, leaseMs, log }),
      startRunWorker({ config, policy, database, runs, leaseMs, log }),
      startWatches({ config, policy, database, registry, leaseMs, log }),
    );
    alerts.startWorkers(tasks);
    announcer.keepDelivering(tasks);
    for (const member of policy.limitedFleet().members) {
      tasks.repeat(`expire journals on ${member.name}`, JOURNAL_SWEEP_MS, async () => {
        const problem = await attempt(
          member.open().then((cluster) => expireJournals(cluster.with({ signal: tasks.stopSignal }))),
        );
        if (problem) log.warn({ cluster: member.name, reason: describeError(problem) }, 'Could not expire journals');
      });
    }
  };

  const keepSchedules = async (): Promise<void> => {
    const startedAt = Date.now();
    const offer = (): Promise<void> => offerConfig({ reports, config, leaseMs }, policy.clusterNames, startedAt);
    // Before any worker starts, so that a tick that is waiting goes by this config and not by the last.
    await attempt(offer());
    tasks.repeat('schedule reports', leaseMs / 3, () => offer().then(() => syncSchedulers(store)));
  };

  return {
    async start() {
      for (const warning of alertWarnings(config, settings, policy.clusterNames)) log.warn(warning);
      // Importing blocks the event loop, so it is done before Slack is waiting for an answer.
      await Promise.all(commands.flatMap((command) => (command.terminalOnly ? [] : command.load())));
      const catalogue = await loadCatalogue(config);
      for (const warning of runbookWarnings(config, catalogue)) log.warn(warning);
      for (const problem of catalogue.problems)
        log.warn({ problem: formatProblem(problem) }, 'A runbook is not loaded');

      const slack = roles.includes('slack')
        ? openSlackEntryPoint({ config, env, store, policy, access, approvals, messenger, tasks, log })
        : undefined;
      if (slack) stops.push(slack.stop);
      if (port !== undefined) {
        const server = await startHttpServer({ registry, database, slack, hook: alerts.hook }, host, port);
        stops.push(() => void server.close());
        if (alerts.hook) log.info({ host, port, path: HOOK_PATH }, 'Taking alerts');
      }
      tasks.repeat('sweep runs', SWEEP_MS, () => sweeper.requeue());
      tasks.repeat('check journals', SWEEP_MS, () => sweeper.checkJournals());
      tasks.repeat('publish runs', SWEEP_MS, () => publisher.publishAll());
      await keepSchedules();
      if (roles.includes('worker')) startWorkers();
      await slack?.connect();
      log.info({ roles, port, clusters: policy.clusterNames }, 'Kedge is ready');
    },
    async stop() {
      await Promise.allSettled(stops.map(async (stop) => stop()));
      await tasks.finish();
      return attempt(publisher.publishAll());
    },
  };
}
