import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { brotliCompress, constants } from 'node:zlib';
import { hasCode, KedgeError } from '../../../base/errors.js';
import { formatBytes, limits } from '../../../base/limits.js';
import { FORMAT } from '../../../base/stored-format.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import type { ObjectRef } from '../../../model/manifest/object-ref.js';
import { isFinished, type Run } from '../../../model/run/run.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { retryWrite, unlessGone } from '../../../platform/kube/retry-write.js';
import { corruptJournal, unpackJournal } from '../../../sources/journals/journal-codec.js';
import { targetLabel } from '../../../sources/journals/unfinished-runs.js';
import { digestOf, type Plan } from '../plan.js';
import { journalRunShape } from './run-shape.js';

export const JOURNAL_DAYS = 30;

/** What waits and checks have looked at, for the result. */
export interface RunCoverage {
  /** Clauses. */
  checked?: string[];
  unchecked?: string[];
  /** Workloads by name. */
  podsSeen?: string[];
  podsUnseen?: string[];
  /** What a further permission would add. */
  notes?: string[];
}

/** How far a run has got. Each change is stored before the write that it announces. */
export interface Progress {
  /** Changes whenever a process takes the run over, which stops any other. */
  executor: string;
  /** Set once the run has turned back: why. */
  revertReason?: string;
  /** The new revision was created, so if it is gone, Helm deleted it. */
  opened: boolean;
  /** How many of the plan's writes were begun. The last may or may not have landed. */
  started: number;
  /** Everything was verified, and the new revision is being marked deployed. */
  committing: boolean;
  /** Every write is in effect, and only waits are left. From here on nothing is reverted. */
  applied?: boolean;
  /** The wait that was begun last: its index, and when, in milliseconds. */
  waiting?: { index: number; since: number };
  /** The awaited workloads whose pods were all ready before the first write. */
  servedBefore?: string[];
  /** Those that had a pod missing or not ready. */
  unreadyBefore?: string[];
  coverage?: RunCoverage;
  /** By index of the write. */
  createdUids: Record<number, string>;
  /** Reverting left something of the run's, because the revision that Helm deployed has the same. */
  keptForHelm?: boolean;
  /** What the result must tell of how the writes were taken back. */
  notes?: string[];
  /** What reverting had to leave as it is, and how to look at it. */
  leftovers: { text: string; command: string }[];
}

/** Another process has taken the run over, or deleted its journal. This one must not go on. */
export class JournalLost extends KedgeError {
  constructor(id: string) {
    super('refused', `Another process has taken over run ${id}.`, { hint: `See how it ends: runs ${id}` });
  }
}

interface Content {
  format: typeof FORMAT;
  run: Run;
  progress: Progress;
}

/** Room for the log and the result, which are added later. */
const GROWTH_BYTES = 32 * 1024;

export function journalRef(namespace: string, id: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name: `kedge.journal.${id}` };
}

/** A run's intent and progress, in a Secret beside its target. It holds all that resume and undo need. */
export class Journal {
  /** Aborts when this process loses the lock under which it holds the journal. */
  lockLost: AbortSignal | undefined;
  private decoded: Plan | undefined;

  private constructor(
    readonly cluster: Cluster,
    private secret: JsonObject,
    private content: Content,
  ) {}

  static fromSecret(cluster: Cluster, secret: JsonObject): Journal {
    const content = unpackJournal<Content>(secret, 'run');
    if (!journalRunShape.safeParse(content.run).success) throw corruptJournal(secret, 'it does not describe a run');
    // Whoever can write a Secret can forge one: a journal speaks only for the place where it lies.
    const { namespace, name } = journalRef(content.run.target.namespace, content.run.id);
    if (textAt(secret, 'metadata', 'namespace') !== namespace || textAt(secret, 'metadata', 'name') !== name) {
      throw corruptJournal(secret, 'it describes another run');
    }
    return new Journal(cluster, secret, content);
  }

  static async read(cluster: Cluster, namespace: string, id: string): Promise<Journal | undefined> {
    const secret = await cluster.get(journalRef(namespace, id));
    return secret && Journal.fromSecret(cluster, secret);
  }

  static async create(cluster: Cluster, run: Run, plan: Plan, dryRun?: boolean): Promise<Journal> {
    const progress = {
      executor: randomUUID(),
      opened: false,
      started: 0,
      committing: false,
      createdUids: {},
      leftovers: [],
    };
    const content: Content = { format: FORMAT, run: { ...run, state: 'running' }, progress };
    const data = { run: await pack(content), plan: await pack({ format: FORMAT, plan }) };
    if (
      Buffer.byteLength(data.run, 'base64') + Buffer.byteLength(data.plan, 'base64') + GROWTH_BYTES >
      limits.secretBytes
    ) {
      throw new KedgeError(
        'limit',
        `The journal of this run would pass the ${formatBytes(limits.secretBytes)} that a Secret holds.`,
        {
          hint: 'Kedge makes no change that it cannot record in a journal first. Make the change with Helm.',
        },
      );
    }
    const ref = journalRef(run.target.namespace, run.id);
    const labels = { owner: 'kedge', run: run.id, target: targetLabel(run.target), state: 'running' };
    const body = {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kedge/journal',
      metadata: { name: ref.name, labels },
      data,
    };
    let attempts = 0;
    const secret = await retryWrite(
      async () => (attempts++ > 0 && (await cluster.get(ref))) || cluster.create(ref, body, { dryRun }),
    );
    const journal = Journal.fromSecret(cluster, secret);
    if (journal.progress.executor !== progress.executor) throw new JournalLost(run.id);
    return journal;
  }

  /** Its cluster is named as the reader knows it, which may not be as the writer did. */
  get run(): Run {
    const { run } = this.content;
    return { ...run, target: { ...run.target, cluster: this.cluster.name } };
  }

  get progress(): Progress {
    return this.content.progress;
  }

  /** When the run began, by the cluster's clock. */
  get createdAt(): Date {
    return new Date(textAt(this.secret, 'metadata', 'creationTimestamp') ?? this.content.run.createdAt);
  }

  get plan(): Plan {
    if (this.decoded) return this.decoded;
    const { plan } = unpackJournal<{ format: number; plan: Plan }>(this.secret, 'plan');
    const { target, plan: shown } = this.content.run;
    // Records that do not lie beside the journal are only ever read.
    const writesRecords = plan.revision || plan.writes.some(({ verb }) => verb === 'status');
    const storage = writesRecords ? target.namespace : (target.storageNamespace ?? target.namespace);
    const inPlace =
      plan.target.namespace === target.namespace &&
      plan.target.name === target.name &&
      (!plan.newest || (plan.newest.namespace === storage && plan.newest.release === target.name));
    if (!inPlace || digestOf(plan) !== shown.digest)
      throw corruptJournal(this.secret, 'its plan does not match its digest');
    return (this.decoded = plan);
  }

  /** Takes the run as it stands now: its holder may have gone on since this was read, or have ended it. */
  async takeOver(): Promise<void> {
    const executor = randomUUID();
    await retryWrite(async () => {
      const stored = await this.reread();
      if (stored?.run.plan.digest !== this.run.plan.digest) throw new JournalLost(this.run.id);
      ({ secret: this.secret, content: this.content } = stored);
      if (!isFinished(this.run.state)) await this.store({ ...this.content, progress: { ...this.progress, executor } });
    });
  }

  async assertHeld(): Promise<void> {
    if ((await this.reread())?.progress.executor !== this.progress.executor) throw new JournalLost(this.run.id);
    this.assertLocked();
  }

  /** Costs no call, but knows only of the lock. */
  assertLocked(): void {
    if (this.lockLost?.aborted) throw new JournalLost(this.run.id);
  }

  /** Adds a line to the run's log. It is stored with the next `save`. */
  log(text: string): void {
    const { run } = this.content;
    this.content = { ...this.content, run: { ...run, log: [...run.log, { at: new Date().toISOString(), text }] } };
  }

  async save(progress: Partial<Progress>, run: Partial<Run> = {}): Promise<void> {
    const content = {
      ...this.content,
      run: { ...this.content.run, ...run },
      progress: { ...this.progress, ...progress },
    };
    await retryWrite(() =>
      this.store(content).catch(async (error: unknown) => {
        if (!hasCode(error, 'conflict')) throw error;
        // Our own write conflicts too, if its answer was lost.
        const stored = await this.reread();
        const reopens = stored && isFinished(stored.run.state) && !isFinished(content.run.state);
        if (stored?.progress.executor !== this.progress.executor || reopens) throw new JournalLost(content.run.id);
        this.secret = stored.secret;
        throw error;
      }),
    );
  }

  private reread(): Promise<Journal | undefined> {
    return Journal.read(this.cluster, this.run.target.namespace, this.run.id);
  }

  /** It is a conflict if the Secret has changed or gone since it was read. */
  private async store(content: Content): Promise<void> {
    this.assertLocked();
    const [uid, resourceVersion] = ['uid', 'resourceVersion'].map((key) => textAt(this.secret, 'metadata', key));
    const labels = { state: isFinished(content.run.state) ? 'finished' : 'running' };
    const patch = { metadata: { uid, resourceVersion, labels }, data: { run: await pack(content) } };
    const ref = journalRef(this.run.target.namespace, this.run.id);
    this.secret = await unlessGone(this.cluster.patch(ref, 'merge', patch));
    this.content = content;
  }
}

/** A window this wide lets the new record compress against the old one. */
async function pack(content: object): Promise<string> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return (await promisify(brotliCompress)(JSON.stringify(content), { params })).toString('base64');
}
