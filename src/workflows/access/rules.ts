import { KedgeError } from '../../base/errors.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment } from '../../platform/config/schema.js';

type RunbookRule = Environment['runbooks'][string];

export function ruleFor({ runbooks }: Environment, runbook: string): RunbookRule {
  return Object.hasOwn(runbooks, runbook) ? runbooks[runbook]! : {};
}

/** A cluster-scoped or RBAC write always needs someone other than the requester. */
export function requiredApprovals(environment: Environment, runbook: string, privileged: boolean = false): number {
  return Math.max(environment.approvals, ruleFor(environment, runbook).approvals ?? 0, privileged ? 1 : 0);
}

export function requestersOf(environment: Environment | undefined): string[] {
  return environment?.requesters ?? environment?.approvers ?? [];
}

/** An environment that the config does not describe: everyone reads, and nobody fixes. */
const unstated: Environment = {
  approvals: 1,
  approvers: [],
  expires: '30m',
  allowClusterScopedWrites: false,
  allowRbacWrites: false,
  allowLogs: false,
  hideFreeText: false,
  runbooks: {},
};

export function environmentFor({ environments }: Config, { environment }: FleetCluster): Environment {
  return Object.hasOwn(environments, environment) ? environments[environment]! : unstated;
}

export function denial(message: string, hint: string): KedgeError {
  return new KedgeError('forbidden', message, { hint });
}
