import { KedgeError } from '../../../base/errors.js';
import { type ManifestObject, parseManifestAsync } from '../../../model/manifest/documents.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import type { Run } from '../../../model/run/run.js';
import type { Config } from '../../../platform/config/config.js';
import { resolveObject } from '../../../platform/kube/resolve-object.js';
import type { Check, EngineSettings } from '../check.js';
import type { Journal } from '../journal/journal.js';
import { TargetReader } from '../target-reader.js';
import { RevisionTransaction } from './revision-transaction.js';

export interface ExecuteOptions extends EngineSettings {
  /** Told of each write. A failure of its own never stops the run. */
  onStep?(text: string, log: Run['log']): Promise<void> | void;
  /** Stops between two writes and leaves the journal for another process. */
  shutdown?: AbortSignal;
  /** Stops between two writes and reverts. Its reason says why. */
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

  constructor(
    readonly journal: Journal,
    private readonly options: ExecuteOptions,
  ) {
    ({ config: this.config, checks: this.checks } = options);
    this.transaction = journal.plan.newest && new RevisionTransaction(journal, journal.plan.newest);
  }

  checkSignals(): void {
    const { shutdown, cancel } = this.options;
    if (cancel?.aborted) throw new KedgeError('refused', String(cancel.reason));
    if (shutdown?.aborted) throw new StoppedForShutdown();
  }

  titleOf(writeIndex: number): string {
    const { steps } = this.journal.run.plan;
    return steps.filter(({ verb }) => verb !== 'record')[writeIndex]?.title ?? '';
  }

  async report(text: string): Promise<void> {
    this.journal.log(text);
    await Promise.resolve(this.options.onStep?.(text, this.journal.run.log)).catch(() => {});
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
