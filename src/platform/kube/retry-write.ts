import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, KedgeError } from '../../base/errors.js';

const ATTEMPTS = 6;
const FIRST_BACKOFF_MS = 50;

/**
 * Repeats `work` after a conflict, a server error or a lost answer. The failed write may have
 * landed, so `work` must look at the cluster before it writes.
 */
export async function retryWrite<T>(work: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt === ATTEMPTS || !hasCode(error, 'conflict', 'unreachable')) throw error;
      await sleep(FIRST_BACKOFF_MS * 2 ** attempt * (0.5 + Math.random() / 2));
    }
  }
}

/** An object that vanishes under a write calls for another look, as a conflict does. */
export function unlessGone<T>(write: Promise<T>): Promise<T> {
  return write.catch((error: unknown) => {
    throw hasCode(error, 'not-found') ? new KedgeError('conflict', error.message) : error;
  });
}
