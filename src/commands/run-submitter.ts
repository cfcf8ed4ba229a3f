import type { Run, TargetName } from '../model/run/run.js';
import type { Planned } from '../remediation/engine/plan/finish-plan.js';
import type { FoundRun } from '../workflows/runs/find-runs.js';
import type { Outcome } from './command.js';

/** How a door gets a plan approved and executed: Slack through approvers and the queue, a terminal in process. */
export interface RunSubmitter {
  /** Refuses, before any planning, someone who may not ask for this. */
  admit(target: TargetName, runbook: Run['runbook']['name']): Promise<void>;
  submit(planned: Planned): Promise<Outcome>;
  cancel(found: FoundRun, reason: string | undefined): Promise<Outcome>;
}
