import { dig, type JsonObject, objectAt, textAt } from '../../model/manifest/json.js';
import { ApiError } from './api-client.js';
import type { Resource } from './discovery.js';

export interface WatchedChange {
  /** As it is now, or as it last was. */
  object: JsonObject;
  isDeleted: boolean;
}

export interface WatchEvent {
  /** Where the next watch goes on. */
  resourceVersion: string;
  /** A bookmark has none. */
  change?: WatchedChange;
}

interface EventReader {
  parse(line: string): JsonObject;
  isAllowed(object: JsonObject): Promise<boolean>;
}

/** A watch answers 200 at once, so a later failure, such as a 410, comes as an event. It is thrown like any other. */
export async function* watchEvents(
  lines: AsyncIterable<string>,
  { apiVersion, kind }: Resource,
  reader: EventReader,
): AsyncGenerator<WatchEvent> {
  for await (const line of lines) {
    const event = reader.parse(line);
    const sent = objectAt(event, 'object');
    const type = textAt(event, 'type');
    const resourceVersion = textAt(sent, 'metadata', 'resourceVersion');
    if (type === 'ERROR' || !resourceVersion) {
      const reason = textAt(sent, 'message') ?? 'it sent something that is no event';
      throw new ApiError(Number(dig(sent, 'code') ?? 500), sent, `The API server ended the watch: ${reason}.`);
    }
    const object = { ...sent, apiVersion, kind };
    const isShown = type !== 'BOOKMARK' && (await reader.isAllowed(object));
    yield { resourceVersion, ...(isShown && { change: { object, isDeleted: type === 'DELETED' } }) };
  }
}
