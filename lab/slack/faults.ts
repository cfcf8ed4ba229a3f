const MINUTE = 60_000;
const RATES: Record<string, { calls: number; windowMs: number; perChannel?: boolean }> = {
  'chat.postMessage': { calls: 1, windowMs: 1000, perChannel: true },
  'chat.update': { calls: 50, windowMs: MINUTE },
  'users.info': { calls: 100, windowMs: MINUTE },
  'files.getUploadURLExternal': { calls: 100, windowMs: MINUTE },
  'files.completeUploadExternal': { calls: 100, windowMs: MINUTE },
  'usergroups.users.list': { calls: 20, windowMs: MINUTE },
};

/** The ways in which a correct call can still fail. All are off until a test turns them on. */
export class Faults {
  down = false;
  rateLimits = false;
  /** By method: what every call is answered with. */
  readonly lasting = new Map<string, string | number>();
  /** By method: the status that the next call gets after it has taken effect. */
  readonly lostAnswers = new Map<string, number>();
  retryAfterSeconds = 1;
  readonly #planned = new Map<string, (string | number)[]>();
  readonly #recentCalls = new Map<string, number[]>();

  plan(method: string, failure: string | number): void {
    this.#planned.set(method, [...(this.#planned.get(method) ?? []), failure]);
  }

  takePlanned(method: string): string | number | undefined {
    return this.#planned.get(method)?.shift() ?? this.lasting.get(method);
  }

  /** Counts the call and returns 0 or, past the method's rate, the seconds to wait. */
  admit(method: string, channel: unknown): number {
    const rate = RATES[method];
    if (!this.rateLimits || !rate) return 0;
    const key = rate.perChannel ? `${method} ${String(channel)}` : method;
    const now = Date.now();
    const recent = (this.#recentCalls.get(key) ?? []).filter((time) => time > now - rate.windowMs);
    if (recent.length >= rate.calls) return Math.ceil((Math.min(...recent) + rate.windowMs - now) / 1000);
    this.#recentCalls.set(key, [...recent, now]);
    return 0;
  }
}
