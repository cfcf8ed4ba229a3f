import { unique } from '../../../base/collections.js';
import { KedgeError } from '../../../base/errors.js';
import { type ManifestObject, parseManifestAsync } from '../../../model/manifest/documents.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import type { Masker } from '../../../model/masking/masker.js';
import type { Run } from '../../../model/run/run.js';
import type { Config } from '../../../platform/config/config.js';
import { resolveObject } from '../../../platform/kube/resolve-object.js';
import type { Check, EngineSettings } from '../check.js';
import type { RunCoverage, Journal } from '../journal/journal.js';
import { appliedAt } from '../plan.js';
import { TargetReader } from '../target-reader.js';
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
    return steps.filter(({ verb }) => verb !== 'record')[writeIndex]?.title ?? '';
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
    const { cluster, run, plan } = this.journal;
    const release = (await this.transaction?.look())?.release;
    if (this.transaction && !release)
      throw new KedgeError('refused', 'The run was overtaken: the release was uninstalled.');
    const object = release ? undefined : await resolveObject(cluster, run.target.namespace, run.target.name);
    const recorded = async (): Promise<ManifestObject[]> =>
      plan.revision
        ? parseManifestAsync(
            textAt(JSON.parse(plan.revision.record) as JsonObject, 'manifest') ?? '',
            'The new manifest',
          )
        : (await release!.revision(release!.baseline ?? release!.newest)).objects();
    let objects: Promise<ManifestObject[]> | undefined;
    return new TargetReader(
      { cluster, name: run.target, release, object },
      this.config,
      () => (objects ??= recorded()),
    );
  }
}
