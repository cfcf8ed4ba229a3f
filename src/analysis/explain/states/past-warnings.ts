import { groupBy } from '../../../base/collections.js';
import { firstLines, formatTime } from '../../../base/words.js';
import type { Masker } from '../../../model/masking/masker.js';
import type { Resource } from '../../../platform/kube/discovery.js';
import { type ClusterEvent, parseEvent } from '../../health/events.js';
import { quoteMessage } from '../../health/quote.js';
import type { Observer } from '../observation/observer.js';

const events: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true };

const WARNINGS_SHOWN = 5;

/** A namespace's warning events, oldest first. They outlive their objects by about an hour. Undefined when forbidden. */
export async function readWarnings(
  { cluster, optional }: Pick<Observer, 'cluster' | 'optional'>,
  namespace: string,
): Promise<ClusterEvent[] | undefined> {
  const listing = cluster.list(events, { namespace, fieldSelector: 'type=Warning' });
  const listed = await optional.read(listing, 'list events', 'say why a pod does not start');
  return listed?.map(parseEvent).toSorted((a, b) => a.last - b.last);
}

/** Whether the event is about the object, or about a ReplicaSet, Job or pod that is named after it. */
export function isEventOf({ kind, name }: ClusterEvent, owner: { kind: string; name: string }): boolean {
  if (name === owner.name) return kind === owner.kind;
  const suffix = name.startsWith(`${owner.name}-`) ? name.slice(owner.name.length + 1) : '';
  // Generated suffixes have no vowels, which tells them from the rest of a longer name.
  return ['Pod', 'ReplicaSet', 'Job'].includes(kind) && /^[b-df-hj-np-tv-z\d]+(-[b-df-hj-np-tv-z\d]+)?$/.test(suffix);
}

/** One line for each thing that went wrong, however many pods it happened to. */
export function describeWarnings(warnings: readonly ClusterEvent[], masker: Masker): string[] {
  // These only follow the event that has the registry's answer.
  const telling = warnings.filter(({ message }) => !/^Error: (ErrImagePull|ImagePullBackOff)$/.test(message));
  const alike = groupBy(
    telling,
    ({ reason, message, name }) => `${reason} ${message.replaceAll(name, '').slice(0, 60)}`,
  );
  const lines = [...alike.values()].map((group) => {
    const { kind, name, reason, message, last } = group.at(-1)!;
    return `${kind}/${name} at ${formatTime(last)}, ${reason}: ${quoteMessage(masker, message)}`;
  });
  return firstLines(lines, WARNINGS_SHOWN);
}
