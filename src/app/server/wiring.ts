import type { Queue } from 'bullmq';
import type { Logger } from 'pino';
import { Tasks } from '../../base/tasks.js';
import { isFinished } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { openQueue } from '../../platform/redis/queues.js';
import { createClient } from '../../platform/slack-api/api.js';
import { Directory } from '../../platform/slack-api/directory.js';
import { Messenger } from '../../platform/slack-api/messenger.js';
import { Policy } from '../../workflows/access/policy.js';
import { Publisher } from '../../workflows/runs/publisher.js';
import { enqueueRun, RUN_QUEUE, type RunJob } from '../../workflows/runs/run-queue.js';
import type { Store } from '../../workflows/store.js';
import { Metrics } from './metrics.js';

export interface BotParts {
  config: Config;
  env: NodeJS.ProcessEnv;
  store: Store;
  log: Logger;
  /** How long a dead process keeps its jobs and locks. */
  leaseMs: number;
}

/** What the Slack door and the workers share in one process. Clusters are reached only through `policy`. */
export interface Bot extends BotParts {
  directory: Directory;
  policy: Policy;
  messenger: Messenger;
  publisher: Publisher;
  runQueue: Queue<RunJob>;
  metrics: Metrics;
  tasks: Tasks;
}

export function assembleBot(parts: BotParts, fleet: Fleet): Bot {
  const { config, env, store, log, leaseMs } = parts;
  const directory = new Directory(createClient(env, log, { rejectRateLimitedCalls: true }));
  const publisher = new Publisher(store, new Messenger(createClient(env, log), store), leaseMs, log);
  const runQueue = openQueue<RunJob>(RUN_QUEUE, store.database);
  const metrics = new Metrics();
  const tasks = new Tasks(log);
  metrics.queues.push(runQueue);

  // The sweeps would do all this within seconds; doing it now only saves the wait.
  store.runs.onChange = ({ id, state, runbook }, before) => {
    void tasks.track(publisher.tryPublish(id));
    if (state === before?.state) return;
    log.info({ run: id, state }, 'Run state');
    if (state === 'queued') void tasks.track(enqueueRun(runQueue, id).catch(() => {}));
    if (isFinished(state)) metrics.runs.inc({ runbook: runbook.name, outcome: state });
  };
  const messenger = new Messenger(createClient(env, log), store);
  return {
    ...parts,
    directory,
    policy: new Policy(config, fleet, directory),
    messenger,
    publisher,
    runQueue,
    metrics,
    tasks,
  };
}
