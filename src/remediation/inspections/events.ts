import { z } from 'zod';
import { listEvents, listEventsIn, type ClusterEvent } from '../../analysis/health/events.js';
import { claimsOf } from '../../analysis/health/placement-symptoms.js';
import { groupBy, unique } from '../../base/collections.js';
import { describeDuration } from '../../base/words.js';
import { refOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { heading, list, note, paragraph, type Block, type Text } from '../../model/view/view.js';
import { firstThatFit, INSPECTION_CHARACTERS } from './budget.js';
import { isMadeByWorkload } from './event-subjects.js';
import { defineInspection } from './inspection.js';
import { InspectionReads } from './reads.js';
import { inspectedObject, inspectedRefs, inspectWorkloads } from './workloads.js';
const [WARNINGS_SHOWN, OTHERS_SHOWN] = [8, 5];
const MESSAGE_CHARACTERS = 300;

export const eventsInspection = defineInspection({
  name: 'events',
  summary:
    'The latest events of the objects, of their pods and claims, and of the HelmRelease or Application. Warnings come first.',
  parameters: z.strictObject({ object: inspectedObject }),
  describe: ({ object }) => (object ? `the events of ${object}` : 'the events'),
  look: ({ object }, target) =>
    InspectionReads.show(target, async (reads) => {
      const refs = await inspectedRefs(target, object);
      const lists = await readEventsOf(reads, refs);
      const reconciler = object === undefined && target.reconciler && refOf(target.reconciler.object);
      if (reconciler) {
        const listing = listEvents(target.cluster, reconciler.namespace!, reconciler.kind, reconciler.name);
        lists.push(await reads.try(listing, `The events of ${target.name(reconciler)}`));
      }
      if (lists.length > 0 && lists.every((events) => !events)) return [];
      return eventsView(
        lists.flatMap((events) => events ?? []),
        reads,
      );
    }),
});

/** One list for each namespace. */
async function readEventsOf(
  reads: InspectionReads,
  refs: readonly ObjectRef[],
): Promise<(ClusterEvent[] | undefined)[]> {
  const { cluster } = reads.target;
  const workloads = await inspectWorkloads(reads, refs);
  const places = groupBy(refs, ({ namespace }) => namespace ?? reads.target.target.name.namespace);
  return Promise.all(
    [...places].map(async ([namespace, own]) => {
      const near = workloads.filter(({ ref }) => ref.namespace === namespace);
      const pods = near.flatMap((workload) => workload.pods ?? []);
      const named = new Set([
        ...[...own, ...pods.map(refOf)].map(({ kind, name }) => `${kind}/${name}`),
        ...pods.flatMap(claimsOf).map((name) => `PersistentVolumeClaim/${name}`),
      ]);
      const events = await reads.try(listEventsIn(cluster, namespace), `The events in ${namespace}`);
      return events?.filter(
        (event) =>
          named.has(`${event.kind}/${event.name}`) || near.some(({ live }) => live && isMadeByWorkload(live, event)),
      );
    }),
  );
}

export function eventsView(
  events: readonly ClusterEvent[],
  reads: Pick<InspectionReads, 'now' | 'quote' | 'hasFailed'>,
): Block[] {
  // Pods of one template fail alike, and would fill the answer with copies.
  const alike = groupBy(
    events.toSorted((a, b) => a.last - b.last).reverse(),
    ({ warning, kind, name, reason, message }) =>
      JSON.stringify([warning, kind, reason, message.replaceAll(name, '').replace(/\([\da-f-]{36}\)/g, '')]),
  );
  const section = (title: string, warning: boolean, most: number, room: number): Block[] => {
    const groups = [...alike.values()].filter(([latest]) => latest.warning === warning);
    if (groups.length === 0) return [];
    const items = firstThatFit(
      groups.slice(0, most).map((group) => eventItem(group, reads)),
      room,
    );
    const older = groups.length - items.length;
    return [
      heading(title, warning ? 'warning' : undefined),
      list(items),
      ...(older > 0 ? [note(`${older} older not shown.`)] : []),
    ];
  };
  const warnings = section('Warning events, newest first', true, WARNINGS_SHOWN, INSPECTION_CHARACTERS * 0.7);
  const none = `No ${events.length > 0 ? 'warning ' : ''}events${reads.hasFailed ? ' in what could be read' : ''}.`;
  return [
    ...(warnings.length > 0 ? warnings : [paragraph(none)]),
    ...section('Normal events, newest first', false, OTHERS_SHOWN, INSPECTION_CHARACTERS * 0.3),
    note('A cluster usually keeps events for one hour, so an older problem may have none.'),
  ];
}

function eventItem(
  group: [ClusterEvent, ...ClusterEvent[]],
  { now, quote }: Pick<InspectionReads, 'now' | 'quote'>,
): Text {
  const [{ kind, name, reason, message, last }] = group;
  const others = unique(group.map((event) => event.name)).length - 1;
  const times = group.reduce((sum, event) => sum + event.count, 0);
  const facts = [
    `${quote(`${kind}/${name}`, 100)}${others > 0 ? ` and ${others} more` : ''}`,
    `${times > 1 ? `${times} times, last ` : ''}${describeDuration(now.getTime() - last)} ago`,
  ];
  return [{ strong: quote(reason, 60) || 'Event' }, ` · ${facts.join(' · ')}\n${quote(message, MESSAGE_CHARACTERS)}`];
}
