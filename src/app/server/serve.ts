import { once } from 'node:events';
import { pino } from 'pino';
import { KedgeError } from '../../base/errors.js';
import { within } from '../../base/within.js';
import type { Context, Input, Outcome } from '../../commands/command.js';
import { createClient } from '../../platform/slack-api/api.js';
import { slackRefusal } from '../../platform/slack-api/refusals.js';
import { sizeRecordCache } from '../../sources/helm/record-cache.js';
import { Store } from '../../workflows/store.js';
import { dataFolder, openPrivateStore } from './private-redis.js';
import { readServeSettings, recordCacheBytes } from './settings.js';
import { wireBot } from './wiring.js';

/** Within the 30 s that Kubernetes allows. A run that is cut off resumes from its journal. */
const SHUTDOWN_MS = 25_000;

export async function serve(
  { flags }: Input,
  { config, env, fleet: loadFleet }: Pick<Context, 'config' | 'fleet'> & { env: NodeJS.ProcessEnv },
): Promise<Outcome> {
  const settings = readServeSettings(flags.role, env);
  sizeRecordCache(recordCacheBytes(process.constrainedMemory()));
  const log = pino({
    level: settings.logLevel,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  await createClient(env, log)
    .auth.test()
    .catch((error: unknown) => {
      // While Slack is down, runs must still be finished.
      if (!slackRefusal(error)) return log.warn('Slack does not answer yet');
      throw new KedgeError('forbidden', `Slack does not accept SLACK_BOT_TOKEN: ${slackRefusal(error)}.`, {
        hint: "Copy it again from the app's OAuth & Permissions page.",
      });
    });
  const fleet = await loadFleet();
  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT'), once(process, 'SIGHUP')]);
  const own = env.REDIS_URL ? undefined : await openPrivateStore(dataFolder(env));
  if (own)
    log.warn(
      { folder: dataFolder(env) },
      'REDIS_URL is not set, so Kedge started a private Redis. This suits one process only',
    );
  const store = own?.store ?? (await Store.open(env.REDIS_URL!));

  const bot = wireBot({ config, env, settings, fleet, store, log });
  try {
    await Promise.race([bot.start(), signalled]);
    await signalled;
    log.info('Stopping');
  } finally {
    await within(SHUTDOWN_MS, bot.stop());
    await own?.stop();
    store.close();
    // A library's reconnect timer must not keep a stopped bot alive.
    setTimeout(() => process.exit(), 200).unref();
  }
  return { json: undefined, view: () => [] };
}
