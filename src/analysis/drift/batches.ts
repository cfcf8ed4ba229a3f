import { setFlagsFromString } from 'node:v8';
import { MIB } from '../../base/limits.js';

/** Of parsed records. Their live objects take up to twice as much again. */
const BATCH_BYTES = 12 * MIB;

let scansUnderWay = 0;

/** Groups releases so that memory follows a batch, and not the fleet. Scans of several clusters divide the room. */
export async function* inBatches<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  bytesOf: (item: Item) => number,
): AsyncGenerator<Item[]> {
  scansUnderWay++;
  try {
    let [batch, bytes]: [Item[], number] = [[], 0];
    for await (const item of items) {
      batch.push(item);
      if ((bytes += bytesOf(item)) < BATCH_BYTES / scansUnderWay) continue;
      // By default the heap may quadruple between collections, and so hold the remains of many batches.
      setFlagsFromString('--heap-growing-percent=40');
      yield batch;
      [batch, bytes] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  } finally {
    scansUnderWay--;
  }
}
