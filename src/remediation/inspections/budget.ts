/** An inspection is stored with its run, in Redis and in the journal, and is read on a phone. */
export const INSPECTION_CHARACTERS = 3500;

/** The first items that fit the room, as JSON. The very first is always taken. */
export function firstThatFit<Item>(items: readonly Item[], room: number = INSPECTION_CHARACTERS): Item[] {
  let used = 0;
  return items.filter((item, index) => (used += JSON.stringify(item).length) <= room || index === 0);
}
