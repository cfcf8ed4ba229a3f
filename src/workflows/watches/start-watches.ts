import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Config } from '../../platform/config/config.js';
import type { Database } from '../../platform/redis/database.js';
import type { Messenger } from '../../platform/slack-api/messenger.js';
import type { Policy } from '../access/policy.js';

export interface WatchParts {
  config: Config;
  policy: Policy;
  database: Database;
  messenger: Messenger;
  registry: Registry;
  leaseMs: number;
  log: Logger;
}

/** It gives the way to stop them. */
export function startWatches({ config, log }: WatchParts): () => Promise<void> {
  if (config.watches.length > 0) log.warn('Watches are not built yet');
  return () => Promise.resolve();
}
