import { KedgeError, suggest } from '../base/errors.js';
import type { Store } from '../workflows/store.js';
import type { Context, Input } from './command.js';
import type { FlagName } from './flags.js';

export async function reportStore(context: Context): Promise<Store> {
  const store = await context.store();
  if (store) return store;
  throw new KedgeError('usage', 'Reports are kept in Redis, and REDIS_URL is not set.', {
    hint: "Set it to the bot's Redis, or use /kedge report in Slack.",
  });
}

/** Settings given as flags or as `key=value` words. */
export function readOptions<Name extends FlagName>(
  names: readonly Name[],
  words: readonly string[],
  { flags }: Input,
): Partial<Record<Name, string>> {
  const usage = (problem: string, hint?: string): KedgeError => new KedgeError('usage', problem, { hint });
  const given = new Map<string, string>(
    names.flatMap((name) => (flags[name] === undefined ? [] : [[name, String(flags[name])]])),
  );
  for (const word of words) {
    const [, name, text] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined)
      throw usage(
        `"${word}" is not a flag or key=value.`,
        'Put quotes around a value with spaces: --cron "0 9 * * 1-5".',
      );
    if (!names.includes(name as Name)) throw usage(`There is no setting ${name}.`, suggest(name, names));
    if (given.has(name)) throw usage(`${name} is given twice.`);
    given.set(name, text!);
  }
  return Object.fromEntries(given) as Partial<Record<Name, string>>;
}
