import { describe, it } from 'vitest';
import { play, stories } from './harm-stories.js';

// harm.real.test.ts plays these and more on both majors.
describe.concurrent('an upgrade that succeeds', () => {
  for (const [index, [name, story]] of Object.entries(stories).entries()) {
    const major = index % 2 === 0 ? 4 : 3;
    it(`with ${name}, on Helm ${major}`, ({ expect }) => play(story, major, expect));
  }
});
