import { describe, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { checkRefusal, refusals } from './refusals.js';

describe.concurrent.each(helmMajors)('on Helm %i, the server refuses', (major) => {
  const names = Object.keys(refusals).filter((name) => refusals[name]('any', major).majors?.includes(major) ?? true);
  it.for(names)('%s', (name, { expect }) => checkRefusal(name, major, expect));
});
