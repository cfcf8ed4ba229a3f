import { expect, it } from 'vitest';
import { parseRecord, stringifyRecord } from '../../../src/sources/helm/record-draft.js';

it.each([
  '1.5',
  '999999999999999',
  '9007199254740993',
  '-9007199254740993',
  '[1,9007199254740993]',
  '[9007199254740993]',
])('keeps the supplied value %s digit for digit', (value) => {
  const json = `{"unknown":null,"config":{"id":${value}}}`;
  expect(stringifyRecord(parseRecord(json))).toBe(json);
});
