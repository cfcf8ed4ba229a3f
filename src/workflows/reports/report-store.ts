import { FORMAT, type Opened, parseEach, parseStored } from '../../base/stored-format.js';
import { DAY_MS } from '../../base/words.js';
import type { Database } from '../../platform/redis/database.js';
import type { AuditEntry } from '../audit/audit-entry.js';
import { AUDIT_KEY } from '../audit/audit-trail.js';
import { findingKey } from './finding-summary.js';
import type { LatestScan } from './latest.js';
import { ReportOutbox } from './report-outbox.js';
import type { BotConfig, Schedule } from './schedule.js';
import type { Seen } from './seen.js';
import type { Snooze } from './snooze.js';

/** Hashes by report name, but for `snoozes`, which is by finding, and `config`, which is one value. */
export const reportKeys = {
  schedules: 'kedge:report:schedules',
  seen: 'kedge:report:seen',
  latest: 'kedge:report:latest',
  snoozes: 'kedge:report:snoozes',
  config: 'kedge:report:config',
} as const;

const DESCRIPTIONS = {
  schedules: 'The schedule of report',
  seen: 'The state of report',
  latest: 'The latest scan of report',
  snoozes: 'The snooze of',
} as const;
type Hash = keyof typeof DESCRIPTIONS;

const ENDED_SNOOZE_MS = 90 * DAY_MS;

// A change and its audit entries are made together or not at all.
const AUDITED = `
local command, field, value = unpack(ARGV, 1, 3)
local changed = command == 'hdel' and redis.call(command, KEYS[1], field) or redis.call(command, KEYS[1], field, value)
if changed == 0 and command ~= 'hset' then return 0 end
for index = 4, #ARGV do redis.call('xadd', KEYS[2], '*', 'entry', ARGV[index]) end
return 1`;

// Someone may have lifted or renewed the snooze since it was read.
const AMEND_SNOOZE = `
local stored = redis.call('hget', KEYS[1], ARGV[1])
if stored and cjson.decode(stored)['until'] == ARGV[2] then redis.call('hset', KEYS[1], ARGV[1], ARGV[3]) end`;

interface LatestScans {
  format: typeof FORMAT;
  scans: LatestScan[];
}

export class ReportStore {
  readonly outbox: ReportOutbox;

  constructor(private readonly database: Database) {
    this.outbox = new ReportOutbox(database);
  }

  /** Those of the bot's config, and those that people added. */
  async schedules(): Promise<Schedule[]> {
    const [config, added] = await Promise.all([this.botConfig(), this.added()]);
    const configured = config?.reports.map((report): Schedule => ({ format: FORMAT, ...report })) ?? [];
    return [...configured, ...added.filter(({ name }) => !configured.some((other) => other.name === name))].sort(
      (a, b) => a.name.localeCompare(b.name),
    );
  }

  async schedule(name: string): Promise<Schedule | undefined> {
    return (await this.schedules()).find((schedule) => schedule.name === name);
  }

  added(): Promise<Schedule[]> {
    return this.all('schedules');
  }

  /** False if the name is taken. */
  add(schedule: Schedule, audit: AuditEntry[]): Promise<boolean> {
    return this.audited('hsetnx', reportKeys.schedules, schedule.name, schedule, audit);
  }

  remove(name: string, audit: AuditEntry[]): Promise<boolean> {
    return this.audited('hdel', reportKeys.schedules, name, null, audit);
  }

  async botConfig(): Promise<BotConfig | undefined> {
    const text = await this.database.call((redis) => redis.get(reportKeys.config));
    return text === null ? undefined : parseStored<BotConfig>(text, "The list of the config's reports");
  }

  async saveBotConfig(config: BotConfig): Promise<void> {
    await this.database.call((redis) => redis.set(reportKeys.config, JSON.stringify(config)));
  }

  seen(report: string): Promise<Seen | undefined> {
    return this.one('seen', report);
  }

  async saveSeen(report: string, seen: Seen): Promise<void> {
    await this.database.call((redis) => redis.hset(reportKeys.seen, report, JSON.stringify(seen)));
  }

  /** Of every report. */
  async latest(): Promise<LatestScan[]> {
    return (await this.all<LatestScans>('latest')).flatMap(({ scans }) => scans);
  }

  async latestOf(report: string): Promise<LatestScan[]> {
    return (await this.one<LatestScans>('latest', report))?.scans ?? [];
  }

  async saveLatest(report: string, scans: LatestScan[]): Promise<void> {
    await this.database.call((redis) =>
      redis.hset(reportKeys.latest, report, JSON.stringify({ format: FORMAT, scans })),
    );
  }

  async forgetAllBut(reports: readonly string[]): Promise<void> {
    await this.database.call(async (redis) => {
      for (const key of [reportKeys.seen, reportKeys.latest]) {
        const gone = (await redis.hkeys(key)).filter((name) => !reports.includes(name));
        if (gone.length > 0) await redis.hdel(key, ...gone);
      }
    });
  }

  /** Also those that ended lately. */
  snoozes(): Promise<Snooze[]> {
    return this.all('snoozes');
  }

  async saveSnoozes(changes: { snooze: Snooze; audit: AuditEntry }[]): Promise<void> {
    const old = (await this.snoozes()).filter(({ until }) => Date.parse(until) < Date.now() - ENDED_SNOOZE_MS);
    if (old.length > 0) await this.database.call((redis) => redis.hdel(reportKeys.snoozes, ...old.map(findingKey)));
    for (const { snooze, audit } of changes)
      await this.audited('hset', reportKeys.snoozes, findingKey(snooze), snooze, [audit]);
  }

  /** Stores the fingerprint that each has been given. It is the same snooze, so nothing is audited. */
  async amendSnoozes(snoozes: readonly Snooze[]): Promise<void> {
    for (const snooze of snoozes)
      await this.database.call((redis) =>
        redis.eval(AMEND_SNOOZE, 1, reportKeys.snoozes, findingKey(snooze), snooze.until, JSON.stringify(snooze)),
      );
  }

  /** What the lists above leave out, because this Kedge cannot read it. */
  async skipped(): Promise<Opened<unknown>['skipped']> {
    const opened = await Promise.all((['schedules', 'snoozes'] as const).map((hash) => this.open(hash)));
    return opened.flatMap(({ skipped }) => skipped);
  }

  private async audited(
    command: 'hset' | 'hsetnx' | 'hdel',
    key: string,
    field: string,
    value: object | null,
    audit: AuditEntry[],
  ): Promise<boolean> {
    const texts = [value, ...audit].map((each) => JSON.stringify(each));
    return (
      (await this.database.call((redis) => redis.eval(AUDITED, 2, key, AUDIT_KEY, command, field, ...texts))) === 1
    );
  }

  private async one<T extends { format: number }>(hash: Hash, field: string): Promise<T | undefined> {
    const text = await this.database.call((redis) => redis.hget(reportKeys[hash], field));
    return text === null ? undefined : parseStored<T>(text, `${DESCRIPTIONS[hash]} ${field}`);
  }

  private async all<T extends { format: number }>(hash: Hash): Promise<T[]> {
    return (await this.open<T>(hash)).values;
  }

  private async open<T extends { format: number }>(hash: Hash): Promise<Opened<T>> {
    const texts = await this.database.call((redis) => redis.hgetall(reportKeys[hash]));
    return parseEach(Object.entries(texts), (text, field) => parseStored<T>(text, `${DESCRIPTIONS[hash]} ${field}`));
  }
}

/** Where reports and their queues are kept. */
export interface ReportStorage {
  database: Database;
  reports: ReportStore;
}
