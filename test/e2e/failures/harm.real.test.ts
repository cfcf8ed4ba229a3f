import { describe, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { moreStories, play, stories } from './harm-stories.js';

describe.concurrent.each(helmMajors)('an upgrade that succeeds on Helm %i', (major) => {
  for (const [name, story] of Object.entries({ ...stories, ...moreStories }))
    it(`with ${name}`, ({ expect }) => play(story, major, expect));
});
