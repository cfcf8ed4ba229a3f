import { refusal } from '../../base/errors.js';
import { count } from '../../base/words.js';
import type { Person } from '../../model/run/run.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { Caller } from './caller.js';
import { requiredApprovals } from './rules.js';

/** In a terminal, Kubernetes RBAC and the password of Redis decide. */
export function terminalCaller(person: Person): Caller {
  return {
    person,
    entryPoint: 'terminal',
    visibility:
      async (where) =>
      ({ cluster, namespace }) =>
        cluster === (where.cluster ?? cluster) && namespace === (where.namespace ?? namespace),
    visibleClusters: async (names) => names,
    visibleReports: async (reports) => reports,
    // A terminal may know the cluster by another name than the bot does.
    journalLocation: (_target, asked) => asked,
    assertMayRemoveReport: async () => {},
    assertMaySnooze: async () => {},
  };
}

/** A terminal gathers no approvals. Where the config requires some, it must say why it goes without. */
export function assertMayRunDirectly(
  config: Config,
  cluster: FleetCluster,
  runbook: string,
  breakGlass: string | undefined,
): void {
  const environment = config.environments[cluster.environment];
  const approvals = environment ? requiredApprovals(environment, runbook) : 0;
  if (approvals === 0 || breakGlass?.trim()) return;
  throw refusal(
    `The config requires ${count(approvals, 'approval')} for fixes on ${cluster.name}.`,
    'Ask in Slack, or add --break-glass REASON. The reason is recorded with the run.',
  );
}
