import {
  type EventPlace,
  overlapsWindow,
  type TimelineEvent,
  type TimeWindow,
  toTimelineEvent,
} from '../../analysis/timeline/event.js';
import { groupBy, unique } from '../../base/collections.js';
import { count, describeDuration, listOf } from '../../base/words.js';
import type { StoredAlert } from '../alerts/alert.js';

/** Alerts of one name that fire at the same time, such as one for each pod, are told as one. */
export function alertEvents(
  alerts: readonly { alert: StoredAlert; place: EventPlace }[],
  window: TimeWindow,
): TimelineEvent[] {
  const alike = groupBy(alerts, ({ alert, place }) => JSON.stringify([place, alert.name, alert.severity]));
  return [...alike.values()].flatMap((group) =>
    overlapping(group.map(({ alert }) => alert)).flatMap((some) => firingEvents(some, group[0].place, window)),
  );
}

function endOf({ endsAt }: StoredAlert): number {
  return endsAt === null ? Infinity : Date.parse(endsAt);
}

function overlapping(alerts: readonly StoredAlert[]): StoredAlert[][] {
  const groups: StoredAlert[][] = [];
  let end = -Infinity;
  for (const alert of alerts.toSorted((a, b) => Date.parse(a.startsAt) - Date.parse(b.startsAt))) {
    if (!(Date.parse(alert.startsAt) <= end)) groups.push([]);
    groups.at(-1)!.push(alert);
    end = Math.max(end, endOf(alert));
  }
  return groups;
}

function firingEvents(alerts: StoredAlert[], place: EventPlace, window: TimeWindow): TimelineEvent[] {
  const { name, severity, startsAt } = alerts[0]!;
  const [at, end] = [Date.parse(startsAt), alerts.map(endOf).reduce((a, b) => Math.max(a, b))];
  if (!overlapsWindow(window, at, end)) return [];
  const objects = unique(alerts.flatMap(({ object }) => object ?? []));
  const about = objects.length > 0 ? ` for ${listOf(objects, 2)}` : '';
  const facts = { type: 'alert', count: alerts.length } as const;
  const fired = toTimelineEvent(place, {
    ...facts,
    at,
    endedAt: end === Infinity ? undefined : end,
    title: `Alert ${name}${severity ? ` (${severity})` : ''} fired${about}`,
    details: [
      ...(alerts.length > 1 ? [`${count(alerts.length, 'alert')} of this name`] : []),
      ...(end === Infinity ? ['Kedge has not heard that it is resolved'] : []),
    ],
    outcome: 'firing',
  });
  if (!overlapsWindow(window, end)) return [fired];
  const title = `Alert ${name} resolved, after ${describeDuration(end - at)}`;
  return [fired, toTimelineEvent(place, { ...facts, at: end, title, outcome: 'resolved' })];
}
