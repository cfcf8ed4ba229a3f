import { totalmem } from 'node:os';
import { levels } from 'pino';
import { KedgeError } from '../../base/errors.js';
import { MIB } from '../../base/limits.js';
import { parseSpan } from '../../base/words.js';

export interface ServeSettings {
  roles: ('slack' | 'worker')[];
  host: string;
  /** Undefined means no HTTP server. */
  port: number | undefined;
  /** Undefined means no hook for Alertmanager. */
  hookToken: string | undefined;
  logLevel: string;
  leaseMs: number;
}

export function readServeSettings(role: string | undefined, env: NodeJS.ProcessEnv): ServeSettings {
  const invalid = (problem: string, hint: string): KedgeError => new KedgeError('usage', problem, { hint });
  if (role !== undefined && role !== 'slack' && role !== 'worker')
    throw invalid(`There is no role "${role}".`, 'Use slack or worker, or leave --role out for both.');
  if (role && !env.REDIS_URL)
    throw invalid('--role needs REDIS_URL.', 'The processes find each other through one Redis.');
  // A Secret that was made from a file often ends in a line break, which no header can carry.
  const hookToken = env.KEDGE_HOOK_TOKEN?.trim() || undefined;
  const overHttp = role !== 'worker' && (hookToken ?? (!env.SLACK_APP_TOKEN && env.SLACK_SIGNING_SECRET));
  const port = env.PORT || (overHttp ? '3000' : undefined);
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 65_536))
    throw invalid(`PORT is "${port}", which is no port.`, 'Set a number up to 65535.');
  const logLevel = env.LOG_LEVEL?.toLowerCase() || 'info';
  if (logLevel !== 'silent' && !Object.hasOwn(levels.values, logLevel))
    throw invalid(`There is no LOG_LEVEL "${logLevel}".`, 'Use debug, info, warn or error.');
  const leaseMs = parseSpan(env.KEDGE_LEASE || '15s');
  if (!leaseMs) throw invalid('KEDGE_LEASE is not a span.', 'Write it like 15s.');
  return {
    roles: role ? [role] : ['slack', 'worker'],
    host: env.HOST || '127.0.0.1',
    port: port === undefined ? undefined : Number(port),
    hookToken,
    logLevel,
    leaseMs,
  };
}

/** A sixth of the container's memory limit. Without a limit, Node gives none, 0 or a huge number, and the chart's stands in. */
export function recordCacheBytes(limit: number | undefined): number {
  return (limit && limit < totalmem() ? limit : 1024 * MIB) / 6;
}
