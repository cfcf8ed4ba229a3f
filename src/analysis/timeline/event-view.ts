import { firstLines, formatTime } from '../../base/words.js';
import { type Block, list, paragraph, type Span } from '../../model/view/view.js';
import { type EventPlace, firstDetails, type TimelineEvent, type UndatedChange } from './event.js';

export interface EventLayout {
  withDate?: boolean;
  /** Names an event's release, where there can be several. */
  placeOf?(place: EventPlace): string;
  mostDetails?: number;
}

/** A list, since a phone wraps a table. Each item starts with its time, so that the eye can run down them. */
export function eventList(events: readonly TimelineEvent[], { withDate, placeOf, mostDetails }: EventLayout): Block {
  return list(
    events.map((event): Span[] => {
      const time = formatTime(event.at).slice(withDate ? 0 : 11, 19);
      const lines = [event.title, ...firstDetails(event, mostDetails)];
      return [{ strong: time }, ` ${placeOf ? `${placeOf(event)}: ` : ''}${lines.join('\n')}`];
    }),
  );
}

export function undatedList(
  changes: readonly UndatedChange[],
  { placeOf, most }: Pick<EventLayout, 'placeOf'> & { most: number },
): Block[] {
  if (changes.length === 0) return [];
  const lines = changes.map((change) => `${placeOf ? `${placeOf(change)}: ` : ''}${change.summary}`);
  return [paragraph({ strong: 'At a time that Kubernetes did not record' }), list(firstLines(lines, most))];
}
