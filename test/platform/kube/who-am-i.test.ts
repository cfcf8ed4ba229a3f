import { expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { whoAmI } from '../../../src/platform/kube/who-am-i.js';

it.each([
  [{ v1: 'ana' }, 'ana'],
  [{ v1: 'not-found', v1beta1: 'ana' }, 'ana'],
  [{ v1: 'not-found', v1beta1: 'not-found' }, undefined],
  [{ v1: 'forbidden' }, undefined],
  [{ v1: 'unreachable' }, undefined],
])('takes the answers %j for the user %s', async (answers, user) => {
  const request = async ({ path }) => {
    const answer = answers[path.split('/')[3]];
    if (answer !== 'ana') throw new KedgeError(answer, 'No.');
    return { status: { userInfo: { username: answer } } };
  };
  expect(await whoAmI({ connection: { client: { request } } })).toBe(user);
});
