import { groupBy } from '../../base/collections.js';
import type { StoredAlert } from './alert.js';
import type { WaitingAlert } from './inbox.js';

type FiringAlert = Pick<StoredAlert, 'id' | 'series' | 'startsAt' | 'heardAt'>;

/**
 * Gives each delivery the id of the alert that it is about. `startsAt` can change while Kedge takes an alert to be
 * firing: a second Prometheus sends its own, and an alert that ends and returns within `group_interval` is never sent
 * as resolved. So a firing that overlaps a firing alert is a repeat, and a resolution ends all that began before it.
 */
export function matchToFiring(
  waiting: readonly WaitingAlert[],
  known: ReadonlyMap<string, unknown>,
  firing: readonly FiringAlert[],
): WaitingAlert[] {
  const bySeries: Map<string, FiringAlert[]> = groupBy(firing, ({ series }) => series);
  return waiting.flatMap((delivery) => {
    const { id, series, startsAt, endsAt, receivedAt } = delivery;
    const open = bySeries.get(series) ?? [];
    const about = (alert: FiringAlert): WaitingAlert => ({ ...delivery, id: alert.id, startsAt: alert.startsAt });
    if (endsAt !== null) {
      const ended = open.filter((alert) => alert.id === id || alert.startsAt < endsAt);
      const left = open.filter((alert) => !ended.includes(alert));
      bySeries.set(series, left);
      return ended.length > 0 ? ended.map(about) : delivery;
    }
    const overlapped = known.has(id) ? undefined : open.find(({ heardAt }) => Date.parse(startsAt) <= heardAt);
    const same = open.find((alert) => alert.id === id) ?? overlapped;
    const heard = { ...(same ?? { id, series, startsAt }), heardAt: receivedAt };
    bySeries.set(series, [...open.filter((alert) => alert !== same), heard]);
    return about(heard);
  });
}
