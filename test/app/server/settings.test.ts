import { expect, it } from 'vitest';
import { recordCacheBytes } from '../../../src/app/server/settings.js';

it("gives cached records a sixth of the container's memory, or of 1 GiB where nothing limits it", () => {
  expect([600e6, undefined, 0, 2 ** 64].map(recordCacheBytes)).toEqual([100e6, ...Array(3).fill(2 ** 30 / 6)]);
});
