import { KedgeError } from '../../base/errors.js';
import { parseStored } from '../../base/stored-format.js';
import { DAY_MS } from '../../base/words.js';
import { isFinished } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { COMMAND_DEADLINE_MS, type Database } from '../../platform/redis/database.js';
import { type AuditEntry, requestEntry } from '../audit/audit-entry.js';
import { AUDIT_KEY } from '../audit/audit-trail.js';
import { applyChange, type RunChange } from './transitions.js';

const RUN_DAYS = 400;

const ALL = 'kedge:runs';
const OPEN = 'kedge:runs:open';
const UNPUBLISHED = 'kedge:runs:unpublished';
const keyOf = (id: string): string => `kedge:run:${id}`;

// The run, its indexes and its audit entries change together or not at all. A write that was held up
// past its deadline is dropped, since its sender has already reported that it failed.
const COMPARE_AND_SET = `
local old, new, id, created, open, unpublished, keep, deadline = unpack(ARGV, 1, 8)
if (redis.call('get', KEYS[1]) or '') ~= old or tonumber(redis.call('time')[1]) > tonumber(deadline) then return 0 end
redis.call('set', KEYS[1], new)
if open == '' then redis.call('expire', KEYS[1], keep) end
redis.call('zadd', KEYS[2], created, id)
redis.call(open == '' and 'srem' or 'sadd', KEYS[3], id)
redis.call(unpublished == '' and 'srem' or 'sadd', KEYS[4], id)
for index = 9, #ARGV do redis.call('xadd', KEYS[5], '*', 'entry', ARGV[index]) end
return 1`;

export class RunStore {
  /** Told of each change that this process makes. */
  onChange: (run: StoredRun, before: StoredRun | undefined) => void = () => {};

  constructor(private readonly database: Database) {}

  async get(id: string): Promise<StoredRun | undefined> {
    return (await this.getAll([id]))[0];
  }

  async recent(most: number): Promise<StoredRun[]> {
    return this.getAll(await this.database.call((redis) => redis.zrevrange(ALL, 0, most - 1)));
  }

  /** Those that have not ended. */
  async open(): Promise<StoredRun[]> {
    return this.getAll(await this.database.call((redis) => redis.smembers(OPEN)));
  }

  /** The ids of those whose message is out of date. */
  unpublished(): Promise<string[]> {
    return this.database.call((redis) => redis.smembers(UNPUBLISHED));
  }

  /** Fails if a run could not be stored now. */
  async assertAvailable(): Promise<void> {
    await this.database.call((redis) => redis.ping());
  }

  async create(run: StoredRun): Promise<void> {
    const { now } = await this.read(run.id);
    if (!(await this.write('', run, [requestEntry(run)], now)))
      throw new KedgeError('unreachable', 'Redis was too slow to store the run.', { hint: 'Ask again.' });
    await this.database.call((redis) => redis.zremrangebyscore(ALL, 0, Date.now() - (RUN_DAYS + 30) * DAY_MS));
  }

  /** `decide` sees the latest state, and is asked again if another process changed it first. It may throw, or change nothing. */
  async change(id: string, decide: (run: StoredRun) => RunChange | undefined): Promise<StoredRun> {
    for (;;) {
      const { text, now } = await this.read(id);
      if (text === null) throw new KedgeError('not-found', `There is no run ${id}.`, { hint: 'List them with: runs' });
      const before = parseStored<StoredRun>(text, `Run ${id}`);
      const change = decide(before);
      if (!change) return before;
      const run = applyChange(before, change);
      if (!(await this.write(text, run, change.audit ?? [], now))) continue;
      if (run.version > before.version) this.onChange(run, before);
      return run;
    }
  }

  private async read(id: string): Promise<{ text: string | null; now: number }> {
    const [text, [now]] = await this.database.call((redis) => Promise.all([redis.get(keyOf(id)), redis.time()]));
    return { text, now: Number(now) };
  }

  private async write(old: string, run: StoredRun, audit: AuditEntry[], now: number): Promise<boolean> {
    const keys = [keyOf(run.id), ALL, OPEN, UNPUBLISHED, AUDIT_KEY];
    const open = isFinished(run.state) ? '' : '1';
    const unpublished = run.message.version < run.version ? '1' : '';
    const deadline = now + COMMAND_DEADLINE_MS / 1000 - 1;
    const values = [
      old,
      JSON.stringify(run),
      run.id,
      Date.parse(run.createdAt),
      open,
      unpublished,
      RUN_DAYS * 86_400,
      deadline,
      ...audit.map((entry) => JSON.stringify(entry)),
    ];
    return (await this.database.call((redis) => redis.eval(COMPARE_AND_SET, keys.length, ...keys, ...values))) === 1;
  }

  private async getAll(ids: string[]): Promise<StoredRun[]> {
    const texts = ids.length > 0 ? await this.database.call((redis) => redis.mget(ids.map(keyOf))) : [];
    return texts.flatMap((text, index) => (text === null ? [] : [parseStored<StoredRun>(text, `Run ${ids[index]}`)]));
  }
}
