import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import { type Opened, parseEach, parseStored } from '../../base/stored-format.js';
import { DAY_MS } from '../../base/words.js';
import { isFinished } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { COMMAND_DEADLINE_MS, type Database } from '../../platform/redis/database.js';
import { runShape } from '../../remediation/engine/journal/run-shape.js';
import { type AuditEntry, trailOf } from '../audit/audit-entry.js';
import { AUDIT_KEY } from '../audit/audit-trail.js';
import { applyChange, type RunChange } from './run-change.js';

const RUN_DAYS = 400;

const ALL = 'kedge:runs';
const OPEN = 'kedge:runs:open';
const UNPUBLISHED = 'kedge:runs:unpublished';
const UNCONFIRMED = 'kedge:runs:unconfirmed';
const keyOf = (id: string): string => `kedge:run:${id}`;

const storedShape = runShape.extend({ state: z.string(), message: z.object({ channel: z.string() }) });

function parseRun(text: string, id: string): StoredRun {
  const run = parseStored<StoredRun>(text, `Run ${id}`);
  if (storedShape.safeParse(run).success) return run;
  throw new KedgeError('corrupt-record', `Run ${id} is corrupt: it does not describe a run.`);
}

// The run, its indexes and its audit entries change together or not at all. A write that was held up
// past its deadline is dropped, since its sender has already reported that it failed.
const COMPARE_AND_SET = `
local old, new, id, created, open, unpublished, unconfirmed, keep, deadline = unpack(ARGV, 1, 9)
if (redis.call('get', KEYS[1]) or '') ~= old or tonumber(redis.call('time')[1]) > tonumber(deadline) then return 0 end
redis.call('set', KEYS[1], new)
if open == '' then redis.call('expire', KEYS[1], keep) end
redis.call('zadd', KEYS[2], created, id)
redis.call(open == '' and 'srem' or 'sadd', KEYS[3], id)
redis.call(unpublished == '' and 'srem' or 'sadd', KEYS[4], id)
redis.call(unconfirmed == '' and 'srem' or 'sadd', KEYS[5], id)
for index = 10, #ARGV do redis.call('xadd', KEYS[6], '*', 'entry', ARGV[index]) end
return 1`;

export class RunStore {
  /** Told of each change that this process makes. */
  onChange: (run: StoredRun, before: StoredRun | undefined) => void = () => {};

  constructor(private readonly database: Database) {}

  async get(id: string): Promise<StoredRun | undefined> {
    const text = await this.database.call((redis) => redis.get(keyOf(id)));
    return text === null ? undefined : parseRun(text, id);
  }

  async recent(most: number): Promise<Opened<StoredRun>> {
    return this.getAll(await this.database.call((redis) => redis.zrevrange(ALL, 0, most - 1)));
  }

  /** Those that have not ended. */
  async open(): Promise<Opened<StoredRun>> {
    return this.getAll(await this.database.call((redis) => redis.smembers(OPEN)));
  }

  /** Those whose message is out of date. */
  async unpublished(): Promise<Opened<StoredRun>> {
    return this.getAll(await this.database.call((redis) => redis.smembers(UNPUBLISHED)));
  }

  /** Those whose result their journal is yet to confirm. */
  async unconfirmed(): Promise<Opened<StoredRun>> {
    return this.getAll(await this.database.call((redis) => redis.smembers(UNCONFIRMED)));
  }

  /** Fails if a run could not be stored now. */
  assertAvailable(): Promise<void> {
    return this.database.assertWritable();
  }

  async create(run: StoredRun): Promise<void> {
    const { now } = await this.read(run.id);
    if (!(await this.write('', run, trailOf(run), now)))
      throw new KedgeError('unreachable', 'Redis was too slow to store the run.', { hint: 'Ask again.' });
    await this.database.call((redis) => redis.zremrangebyscore(ALL, 0, Date.now() - (RUN_DAYS + 30) * DAY_MS));
  }

  /** `decide` sees the latest state, and is asked again if another process changed it first. It may throw, or change nothing. */
  async change(id: string, decide: (run: StoredRun) => RunChange | undefined): Promise<StoredRun> {
    for (;;) {
      const { text, now } = await this.read(id);
      if (text === null) throw new KedgeError('not-found', `There is no run ${id}.`, { hint: 'List them with: runs' });
      const before = parseRun(text, id);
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
    const keys = [keyOf(run.id), ALL, OPEN, UNPUBLISHED, UNCONFIRMED, AUDIT_KEY];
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
      run.unconfirmed ? '1' : '',
      RUN_DAYS * 86_400,
      deadline,
      ...audit.map((entry) => JSON.stringify(entry)),
    ];
    return (await this.database.call((redis) => redis.eval(COMPARE_AND_SET, keys.length, ...keys, ...values))) === 1;
  }

  private async getAll(ids: string[]): Promise<Opened<StoredRun>> {
    const texts = ids.length > 0 ? await this.database.call((redis) => redis.mget(ids.map(keyOf))) : [];
    const found = texts.flatMap((text, index): [string, string][] => (text === null ? [] : [[ids[index]!, text]]));
    return parseEach(found, parseRun);
  }
}
