import { unique } from '../../../base/collections.js';
import { KedgeError } from '../../../base/errors.js';
import { type ManifestObject, parseManifestAsync } from '../../../model/manifest/documents.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import type { Masker } from '../../../model/masking/masker.js';
import type { Run } from '../../../model/run/run.js';
import { withStepName } from '../../../model/run/step-title.js';
import type { Config } from '../../../platform/config/config.js';
import { resolveObject } from '../../../platform/kube/resolve-object.js';
import { trackedResources } from '../../../sources/argocd/application.js';
import { nameOnly } from '../../../sources/argocd/synced-objects.js';
import { readRelease } from '../../../sources/helm/list-releases.js';
import { applicationOf, declaredBy, underHelmRelease } from '../../../sources/releases/reconcilers.js';
import type { Check, EngineSettings } from '../check.js';
import type { Journal, RunCoverage } from '../journal/journal.js';
import { appliedAt } from '../plan.js';
import { TargetReader } from '../target-reader.js';
import { kindOfTarget, type RunTarget } from '../target.js';
import { RevisionTransaction } from './revision-transaction.js';

export interface ExecuteOptions extends EngineSettings {
  /** Told of each write. A failure of its own never stops the run. */
  onStep?(text: string, log: Run['log']): Promise<void> | void;
  /** Told how a wait is going, when that has changed, and at most once in `everyMs`. It is not logged. */
  progress?: { everyMs: number; show(text: string): Promise<void> | void };
  /** Stops between two writes and leaves the journal for another process. */
  shutdown?: AbortSignal;
  /** Stops between two writes and reverts. Its reason says why. During a closing wait for pods, it only ends the wait. */
  cancel?: AbortSignal;
  /** Stops before the next write, and reverts nothing: the run is another process's now. */
  lockLost?: AbortSignal;
}

/** The run stopped cleanly, for another process to resume. */
export class StoppedForShutdown extends Error {}

/** One process's work on one journal. */
export class Execution {
  readonly config: Config;
  readonly checks: readonly Check[];
  readonly transaction: RevisionTransaction | undefined;
  /** What this process deleted, by index of the write. */
  readonly deleted = new Map<number, JsonObject | undefined>();
  /** The index of the first closing wait. */
  readonly appliedAt: number;
  private shown = { text: '', at: -Infinity };

  constructor(
    readonly journal: Journal,
    readonly masker: Masker,
    private readonly options: ExecuteOptions,
  ) {
    ({ config: this.config, checks: this.checks } = options);
    this.appliedAt = appliedAt(journal.plan.writes);
    this.transaction = journal.plan.newest && new RevisionTransaction(journal, journal.plan.newest);
  }

  checkSignals(): void {
    this.journal.assertLocked();
    const cancelled = this.cancelReason();
    if (cancelled && !this.journal.progress.applied) throw new KedgeError('refused', cancelled);
    if (this.options.shutdown?.aborted) throw new StoppedForShutdown();
  }

  cancelReason(): string | undefined {
    const { cancel } = this.options;
    return cancel?.aborted ? String(cancel.reason) : undefined;
  }

  titleOf(writeIndex: number): string {
    const { steps } = this.journal.run.plan;
    const step = steps.filter(({ verb }) => verb !== 'record')[writeIndex];
    return step ? withStepName(step.title, step.name) : '';
  }

  async report(text: string): Promise<void> {
    this.journal.log(text);
    await Promise.resolve(this.options.onStep?.(text, this.journal.run.log)).catch(() => {});
  }

  async showProgress(text: string): Promise<void> {
    const { progress } = this.options;
    if (!progress || text === this.shown.text || Date.now() - this.shown.at < progress.everyMs) return;
    this.shown = { text, at: Date.now() };
    await Promise.resolve(progress.show(this.masker.text(text))).catch(() => {});
  }

  /** Adds to what the result says was checked. */
  async cover(more: RunCoverage): Promise<void> {
    const coverage = { ...this.journal.progress.coverage };
    for (const [key, texts] of Object.entries(more) as [keyof RunCoverage, string[]][])
      coverage[key] = unique([...(coverage[key] ?? []), ...texts.map((text) => this.masker.text(text))]);
    if (Object.values(more).flat().length > 0) await this.journal.save({ coverage });
  }

  /** The target as checks see it: against the record that the run leaves. */
  async targetReader(): Promise<TargetReader> {
    const { plan } = this.journal;
    const target = await this.readTarget();
    const { release, declared } = target;
    const recorded = async (): Promise<ManifestObject[]> => {
      if (plan.revision)
        return parseManifestAsync(
          textAt(JSON.parse(plan.revision.record) as JsonObject, 'manifest') ?? '',
          'The new manifest',
        );
      if (release) return (await release.revision(release.baseline ?? release.newest)).objects();
      const tracked = trackedResources(declared!.reconciler.object).filter(({ awaitsPruning }) => !awaitsPruning);
      return tracked.map(({ ref }) => nameOnly(ref));
    };
    let objects: Promise<ManifestObject[]> | undefined;
    const written = plan.writes.flatMap((write) => ('uid' in write ? write.uid : []));
    return new TargetReader(target, this.config, () => (objects ??= recorded()), written);
  }

  private async readTarget(): Promise<RunTarget> {
    const { cluster, run, plan } = this.journal;
    const name = run.target;
    if (kindOfTarget(name) === 'object')
      return { cluster, name, object: await resolveObject(cluster, name.namespace, name.name) };
    const [now, object] = await Promise.all([
      this.transaction?.look(),
      plan.reconciler && cluster.get(plan.reconciler),
    ]);
    if (now && !now.release) throw new KedgeError('refused', 'The release was uninstalled during the run.');
    if (!now && !object) throw new KedgeError('refused', "The release's HelmRelease or Application has been deleted.");
    if (!object) return { cluster, name, release: now!.release };
    const declared = declaredBy(cluster.name, object);
    if (applicationOf(declared)) return { cluster, name, declared, release: now?.release };
    const release = now?.release ?? (await readRelease(cluster, declared.storageNamespace, declared.name));
    return { cluster, name, ...(release ? { release: underHelmRelease(release, object) } : { declared }) };
  }
}
