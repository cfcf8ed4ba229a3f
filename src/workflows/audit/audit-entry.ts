import { FORMAT } from '../../base/stored-format.js';
import type { Inputs, LogLine, Person, Run, RunState, ShownStep, Stage, TargetName } from '../../model/run/run.js';
import { allApprovers } from '../../model/run/stages.js';

export type AuditEvent =
  | 'requested'
  | 'approved'
  | 'confirmed'
  | 'refused'
  | 'started'
  | 'step'
  | 'reason'
  | 'cancel-requested'
  | 'proposed'
  | 'report'
  | RunState;

/** One line of the audit trail. It holds no secret value. */
export interface AuditEntry {
  format: typeof FORMAT;
  at: string;
  event: AuditEvent;
  /** Who did it. Absent when Kedge did. */
  person?: Person;
  target?: TargetName;
  run?: string;
  requester?: Person;
  runbook?: Run['runbook'];
  digest?: string;
  detail?: string;
  /** On `requested`, so that the trail stands without the run. */
  inputs?: Inputs;
  steps?: ShownStep[];
  stages?: Stage[];
}

export function auditEntry(event: AuditEvent, facts: Partial<AuditEntry>): AuditEntry {
  return { format: FORMAT, at: new Date().toISOString(), event, ...facts };
}

export function entryFor(run: Run, event: AuditEvent, facts: Partial<AuditEntry> = {}): AuditEntry {
  const { id, target, requester, runbook, plan } = run;
  return auditEntry(event, { run: id, target, requester, runbook, digest: plan.digest, ...facts });
}

/** What its approvers are shown. */
export function plannedIn({ plan, stages }: Run): Pick<AuditEntry, 'steps' | 'stages'> {
  return { steps: plan.steps, ...(stages && { stages }) };
}

export function stepEntry(run: Run, { at, text, person }: LogLine): AuditEntry {
  return entryFor(run, 'step', { at, detail: text, ...(person && { person }) });
}

export function pullRequestEntries(run: Run): AuditEntry[] {
  const { url, at, person } = run.pullRequest ?? {};
  return url ? [entryFor(run, 'proposed', { at, person, detail: url })] : [];
}

function requestEntry(run: Run): AuditEntry {
  const detail = [
    run.undoes && `undo of ${run.undoes}`,
    run.reason && `reason: ${run.reason}`,
    run.breakGlass && `break-glass: ${run.breakGlass}`,
  ]
    .filter(Boolean)
    .join('; ');
  return entryFor(run, 'requested', {
    at: run.createdAt,
    person: run.requester,
    inputs: run.inputs,
    ...plannedIn(run),
    detail: detail || undefined,
  });
}

/** The trail of a run that is new, or that only its journal knows. */
export function trailOf(run: Run): AuditEntry[] {
  return [
    requestEntry(run),
    ...allApprovers(run).map((person) => entryFor(run, 'approved', { at: run.log[0]?.at ?? run.createdAt, person })),
    ...run.log.map((line) => stepEntry(run, line)),
    ...(run.finishedAt ? [entryFor(run, run.state, { at: run.finishedAt, detail: run.result?.message })] : []),
    ...pullRequestEntries(run),
  ];
}
