import { setTimeout as sleep } from 'node:timers/promises';

/** What `work` gives in this time, or else undefined. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}
