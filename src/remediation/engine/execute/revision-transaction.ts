import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, hasCode, KedgeError } from '../../../base/errors.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { type Run, titleOf } from '../../../model/run/run.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { retryWrite, unlessGone } from '../../../platform/kube/retry-write.js';
import { readRelease } from '../../../sources/helm/list-releases.js';
import { parseRecord, stringifyRecord } from '../../../sources/helm/record-draft.js';
import { isPending, type RecordRef } from '../../../sources/helm/record-ref.js';
import { createPendingRecord, deleteRecord, rewriteRecord } from '../../../sources/helm/record-writes.js';
import type { Release } from '../../../sources/helm/release.js';
import type { Journal } from '../journal/journal.js';
import type { Plan, StatusChange } from '../plan.js';
import { ClusterChanged } from './live-writes.js';

const HELM_WAIT_MS = 60_000;
const POLL_MS = 200;

/** The release at one moment. */
interface ReleaseNow {
  release: Release | undefined;
  /** The record that this run wrote, in whatever state. */
  ours: RecordRef | undefined;
  /** What Helm has done since the plan, if anything. */
  overtaken: string | undefined;
}

/**
 * Opens, commits or aborts a run's new revision, and notices when Helm overtakes the run. A pending
 * record stops `helm upgrade` but not `rollback` or `uninstall`, so every step looks first.
 */
export class RevisionTransaction {
  private readonly cluster: Cluster;
  private readonly plan: Plan;
  private readonly description: string;

  constructor(
    private readonly journal: Journal,
    private readonly planned: NonNullable<Plan['newest']>,
  ) {
    ({ cluster: this.cluster, plan: this.plan } = journal);
    this.description = describeRun(journal.run);
  }

  async look(): Promise<ReleaseNow> {
    const { namespace, release: name, number } = this.planned;
    const found = await readRelease(this.cluster, namespace, name);
    const release = found && { ...found, namespace: this.plan.target.namespace };
    const deletesIt = this.plan.writes.some((write) => write.verb === 'delete' && write.uid === this.planned.uid);
    if (!release) return { release, ours: undefined, overtaken: deletesIt ? undefined : 'the release was uninstalled' };
    const [base, next] = [number, number + 1].map((wanted) => release.history.find((ref) => ref.number === wanted));
    const signed = this.plan.revision ? next : this.statusChange && base;
    const revision = signed && (await attempt(release.revision(signed)));
    if (hasCode(revision, 'not-found')) throw new KedgeError('conflict', revision.message);
    if (hasCode(revision, 'unreachable', 'forbidden')) throw revision;
    const ours = revision && 'runId' in revision && revision.runId === this.journal.run.id ? signed : undefined;

    return { release, ours, overtaken: this.whatOvertook(release, base, ours) };
  }

  readonly guard = async (): Promise<void> => {
    const { overtaken } = await this.look();
    if (overtaken) throw overtakenError(overtaken);
  };

  /** As `look`, once whatever overtook the run has finished or has had its time. */
  async settled(): Promise<ReleaseNow> {
    for (const deadline = Date.now() + HELM_WAIT_MS; ; await sleep(POLL_MS)) {
      const standing = await retryWrite(() => this.look());
      const { release, ours, overtaken } = standing;
      const atWork = (ref: RecordRef): boolean =>
        ref.status === 'uninstalling' ||
        (ref === release?.newest && ref !== ours && ref.number > this.planned.number && isPending(ref.status));
      if (!overtaken || !release?.history.some(atWork) || Date.now() > deadline) return standing;
    }
  }

  /** Creates the new revision as pending. Once it has existed it is never created again. */
  open(): Promise<void> {
    return retryWrite(async () => {
      const { ours, overtaken } = await this.look();
      if (overtaken) throw overtakenError(overtaken);
      this.journal.assertLocked();
      if (!ours) await createPendingRecord(this.cluster, this.planned, this.plan.revision!.record, this.description);
    });
  }

  /** Marks it deployed: the point of no return. */
  commit(): Promise<void> {
    return retryWrite(async () => {
      const { release, ours, overtaken } = await this.look();
      if (hasCommitted({ release, ours })) return;
      if (overtaken) throw overtakenError(overtaken);
      await this.mark(release!, ours!, { status: 'deployed' });
    });
  }

  async isCommitted(): Promise<boolean> {
    return this.journal.progress.committing && hasCommitted(await retryWrite(() => this.look()));
  }

  /** Leaves one deployed revision. It gives what Helm has done since, if anything, or throws if Helm won. */
  async complete(): Promise<string | undefined> {
    // A process that has taken the run over may be about to withdraw the new revision.
    await retryWrite(() => this.journal.assertHeld());
    await this.supersedeOlder();
    const { release, ours } = await this.settled();
    if (release && release.newest.number > this.plan.revision!.number) {
      const { number, status } = release.newest;
      if (ours && !hasCommitted({ release, ours })) throw overtakenError(`Helm wrote revision ${number}`);
      await this.supersedeOlder();
      return `Helm has since written revision ${number}, which ${status === 'deployed' ? 'decides what is live now' : `is ${status}`}.`;
    }
    if (!ours || ours.status.startsWith('uninstall')) return 'Helm has since uninstalled the release.';
    const base = release?.history.find(({ number }) => number === this.planned.number);
    // An uninstall that listed the history before the new revision existed leaves it behind.
    if (ours.status === 'deployed' && (!base || base.status.startsWith('uninstall')))
      throw overtakenError('the release was uninstalled');
    return undefined;
  }

  /** Left as `failed`, the newest revision is what a bare rollback would apply, so it is deleted if it can be. */
  abort(): Promise<void> {
    return retryWrite(async () => {
      const { release, ours } = await this.look();
      if (!release || !ours || !['pending-upgrade', 'deployed'].includes(ours.status)) return;
      this.journal.assertLocked();
      if (ours === release.newest) return void (await unlessGone(deleteRecord(this.cluster, ours)));
      const { manifest, config } = parseRecord(this.plan.revision!.previous.record);
      const json = stringifyRecord({ ...parseRecord(this.plan.revision!.record), manifest, config });
      const info = {
        status: 'failed',
        description: `${this.description}; overtaken and reverted`,
        last_deployed: new Date().toISOString(),
      };
      await unlessGone(rewriteRecord(this.cluster, ours, json, info));
    });
  }

  setStatus({ from, to }: StatusChange): Promise<void> {
    return retryWrite(async () => {
      const { release, ours, overtaken } = await this.look();
      if (overtaken) throw overtakenError(overtaken);
      if (!ours)
        await this.mark(release!, release!.newest, { status: to, description: `${this.description}; was ${from}` });
    });
  }

  /** False if there was nothing to restore. */
  revertStatus({ from }: StatusChange): Promise<boolean> {
    return retryWrite(async () => {
      const { release, ours, overtaken } = await this.look();
      if (!ours || overtaken) return false;
      await this.mark(release!, ours, { status: from, description: `Restored to ${from} by Kedge` });
      return true;
    });
  }

  private whatOvertook(
    { newest }: Release,
    base: RecordRef | undefined,
    ours: RecordRef | undefined,
  ): string | undefined {
    const { number, uid, resourceVersion } = this.planned;
    if (newest.number > number && newest !== ours) return `Helm wrote revision ${newest.number}`;
    if (
      !base ||
      [base, newest].some(({ status }) => status.startsWith('uninstall') && status !== this.statusChange?.from)
    )
      return 'the release was uninstalled';
    const baseChanged = base !== ours && (base.uid !== uid || base.resourceVersion !== resourceVersion);
    const oursChanged = ours && ours.status !== (this.plan.revision ? 'pending-upgrade' : this.statusChange?.to);
    if (baseChanged || oursChanged) return `revision ${newest.number} or the one before it was changed`;
    return this.journal.progress.opened && !ours ? `revision ${number + 1} was deleted` : undefined;
  }

  private get statusChange(): StatusChange | undefined {
    return this.plan.writes.find((write) => write.verb === 'status');
  }

  /** Keeps the highest deployed revision, which is not the new one if a failed rollback has superseded that. */
  private supersedeOlder(): Promise<void> {
    return retryWrite(async () => {
      const { release } = await this.look();
      const deployed = release?.history.filter(({ status }) => status === 'deployed') ?? [];
      for (const ref of deployed.slice(0, -1)) await this.mark(release!, ref, { status: 'superseded' });
    });
  }

  private async mark(release: Release, ref: RecordRef, info: JsonObject & { status: string }): Promise<void> {
    this.journal.assertLocked();
    await unlessGone(release.revision(ref).then((revision) => rewriteRecord(this.cluster, ref, revision.json(), info)));
  }
}

/** What `helm history` and the Kubernetes Event say. */
export function describeRun(run: Run): string {
  const approval =
    run.approvers.length > 0 ? `, approved by ${run.approvers.map(({ name }) => name).join(' and ')}` : '';
  return `Kedge ${titleOf(run)}, run ${run.id}, asked by ${run.requester.name}${approval}${run.breakGlass ? `, break-glass: ${run.breakGlass}` : ''}`;
}

/** A rollback that fails marks the newest revision superseded even if it was pending. An older one is then still the deployed one. */
function hasCommitted({ release, ours }: Pick<ReleaseNow, 'release' | 'ours'>): boolean {
  if (ours?.status !== 'superseded') return ours?.status === 'deployed';
  return (release?.baseline ?? ours).number >= ours.number;
}

function overtakenError(what: string): ClusterChanged {
  return new ClusterChanged(`The release changed during the run: ${what}.`);
}
