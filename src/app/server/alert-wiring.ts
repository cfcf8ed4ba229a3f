import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { describeError, KedgeError, suggest } from '../../base/errors.js';
import { Tasks } from '../../base/tasks.js';
import type { Config } from '../../platform/config/config.js';
import { Messenger } from '../../platform/slack-api/messenger.js';
import { selectRunbook, type Catalogue } from '../../remediation/runbooks/catalogue.js';
import { parseInputs } from '../../remediation/runbooks/inputs.js';
import { Policy } from '../../workflows/access/policy.js';
import { AlertMetrics } from '../../workflows/alerts/alert-metrics.js';
import { receiveAlerts } from '../../workflows/alerts/alert-receiver.js';
import { AlertWorker } from '../../workflows/alerts/alert-worker.js';
import { AlertInbox } from '../../workflows/alerts/inbox.js';
import { PlanPreparer } from '../../workflows/alerts/plan-preparer.js';
import { inputsOfRoute } from '../../workflows/alerts/receive.js';
import { Announcer } from '../../workflows/announcements/announcer.js';
import { Approvals } from '../../workflows/runs/approvals.js';
import { Store } from '../../workflows/store.js';
import { alertHook, type AlertHook } from './alert-hook.js';
import type { ServeSettings } from './settings.js';

const SWEEP_MS = 500;
const SHORTEST_TOKEN = 16;

export interface AlertSetup {
  config: Config;
  settings: ServeSettings;
  store: Store;
  policy: Policy;
  approvals: Approvals;
  messenger: Messenger;
  announcer: Announcer;
  registry: Registry;
  log: Logger;
}

/** Any process with the token and a port takes alerts, and workers deal with them. */
export function wireAlerts(setup: AlertSetup): { hook: AlertHook | undefined; startWorkers(tasks: Tasks): void } {
  const { config, settings, store, policy, announcer, registry, log } = setup;
  const { hookToken: token, leaseMs } = settings;
  const { database, alerts, runs } = store;
  const inbox = new AlertInbox(database);
  const metrics = new AlertMetrics(registry, inbox, announcer.store);
  return {
    hook:
      token === undefined
        ? undefined
        : alertHook({
            token,
            receive: (body) => receiveAlerts({ config, policy, inbox, metrics, log }, body),
            count: (outcome) => metrics.requests.inc({ outcome }),
            log,
          }),
    startWorkers(tasks) {
      const worker = new AlertWorker({ config, policy, database, alerts, runs, announcer, leaseMs, log });
      tasks.repeat('work on alerts', SWEEP_MS, async () => {
        for (const [cluster, waiting] of await inbox.waiting()) if (waiting > 0) void tasks.track(worker.work(cluster));
      });
      const preparer = new PlanPreparer({ ...setup, database, leaseMs });
      tasks.repeat('prepare the plans of alerts', SWEEP_MS, () => preparer.prepareAll(tasks.stopSignal));
    },
  };
}

/** What the operator should know at the start. It throws for a route that could never work. */
export function alertWarnings(
  { alerts }: Pick<Config, 'alerts'>,
  { hookToken, roles }: Pick<ServeSettings, 'hookToken' | 'roles'>,
  clusters: readonly string[],
): string[] {
  // Without `clusters:`, only the kubeconfig knows the name, so the config's own check could not tell.
  const stray = alerts.find(({ cluster }) => !clusters.includes(cluster));
  if (stray)
    throw new KedgeError('usage', `A route under alerts: names the cluster ${stray.cluster}, and there is none.`, {
      hint: suggest(stray.cluster, clusters),
    });
  if (hookToken === undefined)
    return alerts.length > 0 && roles.includes('slack')
      ? ['The config has alerts:, but KEDGE_HOOK_TOKEN is not set, so this process takes no alerts']
      : [];
  return [
    ...(alerts.length === 0
      ? ['KEDGE_HOOK_TOKEN is set, but the config has no alerts:, so every alert is dropped']
      : []),
    ...(hookToken.length < SHORTEST_TOKEN
      ? ['KEDGE_HOOK_TOKEN is short enough to guess. Make one with: openssl rand -hex 32']
      : []),
  ];
}

/** A route's runbook is first needed in an incident, which is too late to find that it is misspelt. */
export function runbookWarnings({ alerts }: Pick<Config, 'alerts'>, catalogue: Catalogue): string[] {
  return alerts.flatMap((route, index) => {
    try {
      if (route.runbook) parseInputs(selectRunbook(catalogue, route.runbook), inputsOfRoute(route));
      return [];
    } catch (error) {
      return [`alerts[${index}] can prepare no plan. ${describeError(error)}`];
    }
  });
}
