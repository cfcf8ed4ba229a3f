import { unique } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { isAutomatic, type Run } from '../../model/run/run.js';
import { needsApproval, plansAhead } from '../../model/run/stages.js';
import { anyOf, mention, plainText, type Text } from '../../model/view/view.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment } from '../../platform/config/schema.js';

type RunbookRule = Environment['runbooks'][string];

export function ruleFor({ runbooks }: Environment, runbook: string): RunbookRule {
  return Object.hasOwn(runbooks, runbook) ? runbooks[runbook]! : {};
}

export function requiredApprovals(environment: Environment, runbook: string): number {
  return Math.max(environment.approvals, ruleFor(environment, runbook).approvals ?? 0);
}

export type RunToApprove = Pick<Run, 'requester' | 'runbook' | 'plan' | 'stages' | 'stage'>;

/** A cluster-scoped or RBAC write always needs someone other than the requester. So does a plan that no person asked for. */
export function approvalsOfRun(environment: Environment, run: RunToApprove): number {
  if (!needsApproval(run)) return 0;
  const least = plansAhead(run).some(({ privileged }) => privileged) || isAutomatic(run.requester) ? 1 : 0;
  return Math.max(requiredApprovals(environment, run.runbook.name), least);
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

/** A refusal by the policy. Its hint can name people and channels, which Slack shows by name. */
export class Denial extends KedgeError {
  constructor(
    message: string,
    readonly instead: Text,
  ) {
    super('forbidden', message, { hint: plainText(instead) });
  }
}

export function denial(message: string, instead: Text): KedgeError {
  return new Denial(message, instead);
}

const MOST_NAMED = 8;

/** "Ask @a or @b.", for users and user groups. */
export function askOneOf(ids: readonly string[], toWhat: string = ''): Text {
  if (ids.length === 0) return "Kedge's config lists nobody else who can.";
  return ['Ask ', ...anyOf(unique(ids).slice(0, MOST_NAMED).map(mention)), `${toWhat}.`];
}
