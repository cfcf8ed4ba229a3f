import type { ChainableCommander } from 'ioredis';
import { parseEach, parseStored } from '../../base/stored-format.js';
import { DAY_MS } from '../../base/words.js';
import { Database } from '../../platform/redis/database.js';
import { ALERT_KEPT_MS } from './alert-store.js';
import type { AlertThread } from './thread.js';

const threadKey = (key: string): string => `kedge:alerts:thread:${key}`;
const latestKey = (topic: string): string => `kedge:alerts:latest:${topic}`;
const runsKey = (key: string): string => `kedge:alerts:runs:${key}`;
const PLANS = 'kedge:alerts:plans';

/** A runbook that a route names, until its plan is linked in the thread or refused. */
export interface WantedPlan {
  format: number;
  /** Of the reply. */
  key: string;
  thread: string;
  runbook: string;
  inputs: string[];
  alert: string;
}

/** Only the holder of a cluster's lock writes its threads. */
export class ThreadStore {
  constructor(private readonly database: Database) {}

  /** Undefined also if it cannot be opened: its alerts then go on in a new one. */
  async get(key: string): Promise<AlertThread | undefined> {
    const text = await this.database.call((redis) => redis.get(threadKey(key)));
    return parseEach(text ? [[key, text]] : [], (each) => parseStored<AlertThread>(each, `Thread ${key}`)).values[0];
  }

  async latestOf(topic: string): Promise<AlertThread | undefined> {
    const key = await this.database.call((redis) => redis.get(latestKey(topic)));
    return key ? this.get(key) : undefined;
  }

  put(writes: ChainableCommander, thread: AlertThread): void {
    writes.set(threadKey(thread.key), JSON.stringify(thread), 'PX', ALERT_KEPT_MS);
  }

  markLatest(writes: ChainableCommander, topic: string, key: string): void {
    writes.set(latestKey(topic), key, 'PX', DAY_MS);
  }

  wantPlan(writes: ChainableCommander, plan: WantedPlan): void {
    writes.hset(PLANS, plan.key, JSON.stringify(plan));
  }

  async wantedPlans(): Promise<WantedPlan[]> {
    const texts = Object.entries(await this.database.call((redis) => redis.hgetall(PLANS)));
    return parseEach(texts, (text, key) => parseStored<WantedPlan>(text, `Plan ${key}`)).values;
  }

  async isWanted({ key }: WantedPlan): Promise<boolean> {
    return (await this.database.call((redis) => redis.hexists(PLANS, key))) === 1;
  }

  settlePlan(writes: ChainableCommander, { key, thread }: WantedPlan, run: string | undefined): void {
    writes.hdel(PLANS, key);
    if (run) writes.sadd(runsKey(thread), run).pexpire(runsKey(thread), ALERT_KEPT_MS);
  }

  runsOf(thread: string): Promise<string[]> {
    return this.database.call((redis) => redis.smembers(runsKey(thread)));
  }
}
