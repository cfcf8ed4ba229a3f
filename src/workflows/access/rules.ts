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
