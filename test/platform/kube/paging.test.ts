import { expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { ApiError } from '../../../src/platform/kube/api-client.js';
import { readPages } from '../../../src/platform/kube/paging.js';

const names = (length) => Array.from({ length }, (_, index) => `item-${String(index).padStart(4, '0')}`);
const expired = (token) => new ApiError(410, { metadata: { continue: token } }, 'The list has expired.');

/** Lists items of these sizes. `fault` is asked at each request, with its number and its token. */
async function list(sizes, { fault = () => undefined, firstItems = 250 } = {}) {
  const all = names(sizes.length).map((name, index) => ({ metadata: { name }, data: 'x'.repeat(sizes[index]) }));
  const [limits, seen] = [[], []];
  const fetch = async ({ query: { limit, continue: token }, mostBytes = Infinity }) => {
    const failure = fault(limits.push(limit), token);
    if (failure) throw failure;
    const start = Number(token?.replace('newer-', '') ?? 0);
    const metadata = { continue: start + limit < all.length ? String(start + limit) : '' };
    const text = JSON.stringify({ metadata, items: all.slice(start, start + limit) });
    if (text.length > mostBytes) throw new KedgeError('limit', 'Too large.');
    return text;
  };
  for await (const page of readPages({ fetch, parse: JSON.parse, firstItems, mostItems: 250 }))
    seen.push(...page.map(({ metadata }) => metadata.name));
  expect(seen).toEqual(names(sizes.length));
  return limits;
}

it('asks for more of small items, up to a bound', async () => {
  expect(await list(Array(600).fill(100), { firstItems: 11 })).toEqual([11, 250, 250, 250]);
});

it('asks for fewer of large items', async () => {
  expect(await list(Array(19).fill(600_000), { firstItems: 11 })).toEqual([11, 4, 4]);
});

it('breaks off a page whose items are far larger than those before, and loses none', async () => {
  const limits = await list([...Array(250).fill(10), ...Array(20).fill(1_000_000)]);
  expect(limits.slice(0, 5)).toEqual([250, 250, 32, 4, 3]);
});

it('goes on where the server offers to, when the list has expired', async () => {
  const fault = (_request, token) => /^\d+$/.test(token) && expired(`newer-${token}`);
  expect(await list(Array(1100).fill(1), { fault })).toHaveLength(9);
});

it('begins again where the server offers nothing, and gives no item twice', async () => {
  expect(await list(Array(600).fill(1), { fault: (request) => request === 3 && expired() })).toHaveLength(6);
});

it.each([
  ['offers nothing', () => expired()],
  ['offers the same again', (token) => expired(token)],
])('fails, and does not end early, when the list always expires and the server %s', async (_name, refuse) => {
  const fault = (_request, token) => token && refuse(token);
  await expect(list(Array(600).fill(1), { fault })).rejects.toThrow('The list has expired.');
});
