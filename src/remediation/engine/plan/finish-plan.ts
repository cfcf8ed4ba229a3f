import { refusal } from '../../../base/errors.js';
import { FORMAT } from '../../../base/stored-format.js';
import { lastingKeys } from '../../../model/finding/source-change.js';
import { same } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { MASK } from '../../../model/masking/masker.js';
import { releaseOf } from '../../../model/release/marks.js';
import { type Inputs, newRunId, type Run } from '../../../model/run/run.js';
import { describeDeployer, ownsRecord } from '../../../sources/helm/deployer.js';
import { parseRecord } from '../../../sources/helm/record-draft.js';
import { createPendingRecord, rewriteRecord } from '../../../sources/helm/record-writes.js';
import { appliedAt, isPodWait, type NewRevision, type Plan, type Write } from '../plan.js';
import { workloadsChangedBy } from '../pod-changes.js';
import { describeBareRollback } from './bare-rollback.js';
import type { Planner } from './planner.js';
import { isStored } from './run-request.js';
import { showPlan } from './show-plan.js';
import { planSourceChange } from './source-change.js';
import { warnOfTakeBack } from './take-back.js';
import { offerRestarts } from './unloaded-config.js';

/** The plan to execute, and the run that shows it. */
export interface Planned {
  plan: Plan;
  run: Run;
}

/** `reasons` say why not, besides the planner's warnings. */
export function assertChangesSomething(planner: Planner, reasons: readonly string[] = []): void {
  if (changesSomething(planner)) return;
  throw refusal(
    ['There is nothing to do: the plan would change nothing.', ...reasons, ...planner.warnings].join(' '),
    'Run explain to see what is left.',
  );
}

function changesSomething({ draft, writes }: Planner): boolean {
  return !!draft || writes.some(({ verb }) => verb !== 'wait');
}

/** The inputs as they may be stored and shown. */
export function shownInputs(planner: Planner, inputs: Inputs): Inputs {
  const shown = isStored(planner.request) ? inputs : maskInputs(planner, inputs);
  if (planner.request.door !== 'slack' || same(shown, inputs)) return shown;
  throw refusal(
    'One of the inputs is a secret value. Kedge does not accept secrets in Slack.',
    'Run this from a terminal, and rotate the value that you typed.',
  );
}

/** Turns what the actions asked for into a plan, and a run in state `planned`. */
export async function finishPlan(
  planner: Planner,
  heading: Pick<Plan, 'runbook' | 'inputs' | 'checks' | 'undoes'>,
): Promise<Planned> {
  const { target, cluster, draft, reconciler } = planner;
  const { stage, ...request } = planner.request;
  const inputs = shownInputs(planner, heading.inputs);
  const revision = draft && (await planRevision(planner));
  // A controller that is steered writes revisions of its own, and that must not count as overtaking the run.
  const onlySteers = planner.writes.every(
    (write) => write.verb === 'wait' || write.verb === 'request' || ('ref' in write && planner.isReconciler(write.ref)),
  );
  const isChange = changesSomething(planner);
  const release = isChange && onlySteers && !draft ? undefined : target.release;
  if (release && isChange) warnOfSurroundings(planner, revision);
  await warnOfTakeBack(planner);
  await offerRestarts(planner);
  if (draft) planner.warn(await describeBareRollback(planner, draft));
  if (workloadsChangedBy(planner.writes).length > 0 && !planner.writes.some(({ verb }) => verb === 'wait'))
    planner.warn('Kedge does not wait for pods to become ready.');
  const { modifiedAt, managers, ownerReferences, ...newest } = release?.newest ?? {};
  const plan: Plan = {
    ...heading,
    target: target.name,
    server: cluster.context.cluster.server,
    reconciler: reconciler && refOf(reconciler.object),
    ...(planner.masker.hidesFreeText && { hidesFreeText: true }),
    newest: release && (newest as Plan['newest']),
    revision,
    writes: inOrder(planner),
  };
  const { runbook, undoes } = heading;
  const identity = {
    format: FORMAT,
    id: newRunId(),
    state: 'planned',
    runbook,
    undoes,
    target: target.name,
    inputs,
  } as const;
  return {
    plan,
    run: {
      ...identity,
      plan: await showPlan(plan, planner),
      ...lastingKeys(await planSourceChange(plan, planner)),
      ...request,
      approvers: [],
      createdAt: planner.createdAt,
      log: [],
    },
  };
}

function inOrder({ writes, draft }: Planner): Write[] {
  const [changes, closing] = [writes.slice(0, appliedAt(writes)), writes.slice(appliedAt(writes))];
  if (draft && changes.some(isPodWait)) {
    throw refusal(
      'This runbook would hold a pending revision while it waits for pods.',
      'Make wait-for-pods its last step, without ifNotReady: revert.',
    );
  }
  return [...changes.toSorted((a, b) => Number(a.verb === 'delete') - Number(b.verb === 'delete')), ...closing];
}

function maskInputs({ secretLiterals, masker }: Planner, inputs: Inputs): Inputs {
  const entries = Object.entries(inputs).map(([name, value]) => {
    if (secretLiterals.some((literal) => same(literal, value))) return [name, MASK];
    // An object or a field may be named like the content of some Secret, and is no secret for that.
    if (name === 'object' || name === 'field') return [name, value];
    if (typeof value === 'string') return [name, masker.typed(value)];
    return [name, masker.hides('', [], value) ? masker.value('', [], value) : value];
  });
  return Object.fromEntries(entries) as Inputs;
}

async function planRevision(planner: Planner): Promise<NewRevision> {
  const { release, cluster, draft } = planner;
  const [baseline, newest] = [await planner.baseline(), await release.revision(release.newest)];
  const number = newest.number + 1;
  // The record's own idea of whose it is counts for nothing, and the method stays what the next upgrade would use.
  const record = draft!.toJson({
    name: release.name,
    namespace: release.namespace,
    version: number,
    apply_method: parseRecord(newest.json()).apply_method,
  });
  await createPendingRecord(cluster, release.newest, record, 'Kedge dry run', true);
  await rewriteRecord(cluster, baseline.ref, baseline.json(), { status: 'superseded' }, true);
  return {
    number,
    copies: draft!.copies,
    record,
    previous: { number: baseline.number, status: baseline.status, record: baseline.json() },
  };
}

function warnOfSurroundings(planner: Planner, revision: NewRevision | undefined): void {
  const { deployer } = planner;
  if (!deployer) return;
  // An object that is created beside the release is no concern of its deployer's.
  if (!revision && planner.writes.every((write) => write.verb === 'create' && !releaseOf(write.body))) return;
  const { newest } = planner.release;
  if (deployer.kind === 'terraform')
    planner.next(
      'Terraform deploys this release. Make the same change in its helm_release, or the next terraform apply undoes it.',
    );
  if (ownsRecord(deployer) && !planner.reconciler)
    planner.warn(`This release is deployed by ${describeDeployer(deployer)}, which may write these objects again.`);
  if (!revision && newest.status === 'failed' && !planner.followed)
    planner.warn(
      `Revision ${newest.number} failed, and may have changed live objects. This plan follows the deployed revision.`,
    );
}
