import { describe, it } from 'vitest';
import { checkRefusal } from './refusals.js';

// One of each family. refusals.real.test.ts has them all, on both majors.
describe.concurrent('the server refuses', () => {
  it.for([
    ["a Job's template", 3],
    ['a variable that was set by hand', 4],
    ['a budget that was turned round by hand', 3],
    ['a count that was scaled by hand', 4],
    ['a webhook whose Service is gone', 3],
    ['a field that only the newer CRD has', 3],
    ['a quota on storage', 4],
  ])('%s, on Helm %i', ([name, major], { expect }) => checkRefusal(name, major, expect));
});
