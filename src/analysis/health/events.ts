import { type JsonObject, textAt } from '../../model/manifest/json.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { createdAt, numberAt, timeAt } from './workload.js';

export interface ClusterEvent {
  kind: string;
  name: string;
  uid: string | undefined;
  container: string | undefined;
  warning: boolean;
  reason: string;
  /** Not masked. */
  message: string;
  count: number;
  first: number;
  last: number;
}

const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true };

/** The events of every object that has had this name, oldest first. */
export function listEvents(cluster: Cluster, namespace: string, kind: string, name: string): Promise<ClusterEvent[]> {
  const escaped = name.replace(/[\\,=]/g, '\\$&');
  return listEventsIn(cluster, namespace, `involvedObject.kind=${kind},involvedObject.name=${escaped}`);
}

/** Oldest first. */
export async function listEventsIn(
  cluster: Cluster,
  namespace: string,
  fieldSelector?: string,
): Promise<ClusterEvent[]> {
  const listed = await cluster.list(EVENTS, { namespace, fieldSelector });
  // Times are whole seconds, so the order of the writes settles a tie.
  const written = (event: JsonObject): number => numberAt(event, 'metadata', 'resourceVersion');
  return listed
    .toSorted((a, b) => written(a) - written(b))
    .map(parseEvent)
    .toSorted((a, b) => a.last - b.last);
}

/** The kubelet writes the older fields for times and counts, and the scheduler the newer ones. */
export function parseEvent(event: JsonObject): ClusterEvent {
  const first = timeAt(event, 'firstTimestamp') || timeAt(event, 'eventTime');
  const last =
    timeAt(event, 'series', 'lastObservedTime') || timeAt(event, 'lastTimestamp') || first || createdAt(event);
  return {
    kind: textAt(event, 'involvedObject', 'kind') ?? '',
    name: textAt(event, 'involvedObject', 'name') ?? '',
    uid: textAt(event, 'involvedObject', 'uid'),
    container: /\{(.+)\}$/.exec(textAt(event, 'involvedObject', 'fieldPath') ?? '')?.[1],
    warning: event.type === 'Warning',
    reason: textAt(event, 'reason') ?? '',
    message: textAt(event, 'message') ?? '',
    count: numberAt(event, 'series', 'count') || numberAt(event, 'count') || 1,
    first: first || last,
    last,
  };
}

/** Leaves out those of an earlier object of the same name, such as a StatefulSet's last pod. */
export function eventsAbout(object: JsonObject, events: readonly ClusterEvent[]): ClusterEvent[] {
  const [name, uid] = [textAt(object, 'metadata', 'name'), textAt(object, 'metadata', 'uid')];
  return events.filter(
    (event) =>
      event.kind === object.kind &&
      event.name === name &&
      (event.uid && uid ? event.uid === uid : !(event.last < createdAt(object))),
  );
}

/** The latest event with one of these reasons, unless one of `endedBy` has followed it. */
export function standingEvent(
  events: readonly ClusterEvent[],
  reasons: readonly string[],
  endedBy: readonly string[] = [],
): ClusterEvent | undefined {
  const latest = events.findLast(({ reason }) => reasons.includes(reason) || endedBy.includes(reason));
  return latest && reasons.includes(latest.reason) ? latest : undefined;
}
