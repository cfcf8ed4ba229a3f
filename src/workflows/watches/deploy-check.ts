import { remember } from '../../base/collections.js';
import type { Masker } from '../../model/masking/masker.js';
import type { Block } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { RolloutClocks } from './judge-rollout.js';
import { type ReleaseProgress, stampOf, unjudgedIn } from './release-progress.js';
import type { WatchedRelease } from './watched-release.js';

export interface DeployMessage {
  kind: 'failed' | 'failing' | 'stalled' | 'retry' | 'recovered';
  key: string;
  replyTo?: string;
  view: Block[];
}

/** What checks of one release remember between them. It is lost at a restart, which only makes them wait anew. */
export interface CheckMemory {
  /** When each record was first seen with its status, by its stamp. */
  foundAt: Map<string, number>;
  /** Of the newest record as it is now. */
  rollout?: { version: string; clocks: RolloutClocks; masker: Masker };
}

export interface CheckSubject {
  watched: WatchedRelease;
  /** From when its deploys are news. */
  since: number;
  now: number;
  channel: string;
  config: Config;
}

/** What one check of one release has found so far. It writes nothing: its caller stores `progress` and `messages` together, or neither. */
export class DeployCheck {
  readonly messages: DeployMessage[] = [];
  /** What could not be read, and will not be readable at a second try. */
  readonly problems: unknown[] = [];

  constructor(
    readonly subject: CheckSubject,
    public progress: ReleaseProgress,
    readonly memory: CheckMemory,
  ) {}

  isJudged(ref: RecordRef): boolean {
    return !unjudgedIn(this.subject.watched.history, this.progress, this.subject.since).includes(ref);
  }

  markJudged(ref: RecordRef, isStalled: boolean = false): void {
    if (!this.isJudged(ref)) this.update({ judged: { number: ref.number, createdAt: ref.createdAt, isStalled } });
  }

  ageOf(record: Pick<RecordRef, 'uid' | 'status'>): number {
    const { now } = this.subject;
    return now - remember(this.memory.foundAt, stampOf(record), () => now);
  }

  update(changes: Partial<ReleaseProgress>): void {
    this.progress = { ...this.progress, ...changes };
  }
}
