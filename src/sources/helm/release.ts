import { KedgeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { RecordRef } from './record-ref.js';
import type { Revision } from './revision.js';
import { loadRevision } from './revision-store.js';

/** A release and the revisions that it retained when it was listed. */
export class Release {
  readonly namespace: string;
  readonly name: string;
  /** Oldest first, with gaps. */
  readonly history: readonly RecordRef[];
  readonly newest: RecordRef;

  constructor(
    readonly cluster: Cluster,
    records: readonly [RecordRef, ...RecordRef[]],
  ) {
    this.history = records.toSorted((a, b) => a.number - b.number);
    this.newest = this.history.at(-1)!;
    this.namespace = this.newest.namespace;
    this.name = this.newest.release;
  }

  get label(): string {
    return `${this.namespace}/${this.name}`;
  }

  /** Its full name, as commands take it. */
  get address(): string {
    return `${this.cluster.name}/${this.label}`;
  }

  get isUninstalled(): boolean {
    return this.newest.status === 'uninstalled';
  }

  /** The revision that the next `helm upgrade` starts from. */
  get baseline(): RecordRef | undefined {
    const deployed = this.history.findLast(({ status }) => status === 'deployed');
    return deployed ?? (['failed', 'superseded'].includes(this.newest.status) ? this.newest : undefined);
  }

  record(number: number): RecordRef {
    const ref = this.history.find((record) => record.number === number);
    if (ref) return ref;
    const numbers = this.history.map((record) => record.number);
    const retained =
      numbers.length > 20 ? `${numbers.length} from ${numbers[0]} to ${numbers.at(-1)}` : listOf(numbers, 20);
    throw new KedgeError('not-found', `${this.label} has no revision ${number}.`, {
      hint: `Retained revisions: ${retained}.`,
    });
  }

  revision(which: number | RecordRef): Promise<Revision> {
    return loadRevision(this.cluster, typeof which === 'number' ? this.record(which) : which);
  }
}
