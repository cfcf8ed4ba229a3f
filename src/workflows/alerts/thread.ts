import type { Block } from '../../model/view/view.js';
import type { ReceivedAlert, StoredAlert } from './alert.js';

/** Alertmanager sends a group's later alerts after `group_interval`, which is five minutes by default. */
const STORM_MS = 10 * 60_000;
const FLAPPING_MS = 60 * 60_000;
/** A firing that comes this soon after its resolution was overtaken by it. A later one is news. */
const OVERTAKEN_MS = 60_000;

export type ThreadAlert = Pick<StoredAlert, 'id' | 'series' | 'name' | 'severity' | 'object' | 'startsAt' | 'endsAt'>;

/** One message in a channel, and the alerts that it stands for. */
export interface AlertThread {
  format: number;
  /** Of its announcement. */
  key: string;
  channel: string;
  /** The address of its release, or else its cluster and namespace. */
  place: string;
  hasRelease: boolean;
  openedAt: number;
  alerts: ThreadAlert[];
  /** The texts and labels of the first alert of each name. */
  details: AlertDetails[];
  /** What Kedge found when it opened the thread. */
  explanation: Block[];
  foundNoCause: boolean;
  /** The summaries of what it still found when the last alert had ended. */
  stillFound: string[];
  /** Tells whether a later look has found something else. */
  findings: string;
  /** The series that had also fired in the hour before. */
  repeated: string[];
  truncated: number;
  /** The runbooks, with their inputs, that it has asked for. */
  plans: string[];
  replies: number;
}

export type AlertDetails = Pick<ReceivedAlert, 'name' | 'texts' | 'labels' | 'isWithheld'>;

type Status = Pick<StoredAlert, 'endsAt' | 'changedAt'>;

/** An alert's status after these deliveries, which are in order of arrival and at least one. */
export function statusAfter(
  known: Status | undefined,
  deliveries: readonly Pick<ReceivedAlert, 'endsAt' | 'receivedAt'>[],
): Status & Pick<StoredAlert, 'heardAt'> {
  let status = known && { endsAt: known.endsAt, changedAt: known.changedAt };
  for (const { endsAt, receivedAt } of deliveries) {
    const isNews =
      !status ||
      (status.endsAt === null ? endsAt !== null : endsAt === null && receivedAt - status.changedAt > OVERTAKEN_MS);
    if (isNews) status = { endsAt, changedAt: receivedAt };
  }
  return { ...status!, heardAt: deliveries.at(-1)!.receivedAt };
}

export function stillFiring<Alert extends Pick<ThreadAlert, 'endsAt'>>(alerts: readonly Alert[]): Alert[] {
  return alerts.filter(({ endsAt }) => endsAt === null);
}

/** Why new alerts go into the latest thread of their release. Undefined if they get a message of their own. */
export function reasonToJoin(
  latest: Pick<AlertThread, 'alerts' | 'openedAt' | 'repeated'>,
  fresh: readonly Pick<ThreadAlert, 'series'>[],
  now: number,
): 'storm' | 'flapping' | undefined {
  const age = now - latest.openedAt;
  if (age < FLAPPING_MS && fresh.every(({ series }) => latest.repeated.includes(series))) return 'flapping';
  return age < STORM_MS && stillFiring(latest.alerts).length > 0 ? 'storm' : undefined;
}

export function repeatedSince(
  latest: Pick<AlertThread, 'alerts' | 'openedAt' | 'repeated'> | undefined,
  fresh: readonly Pick<ThreadAlert, 'series'>[],
  now: number,
): string[] {
  if (!latest || now - latest.openedAt >= FLAPPING_MS) return [];
  const before = new Set(latest.alerts.map(({ series }) => series));
  return fresh.map(({ series }) => series).filter((series) => before.has(series));
}
