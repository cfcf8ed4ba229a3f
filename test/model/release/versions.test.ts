import { expect, it } from 'vitest';
import { admits, isDowngrade, isExact, parseChartLabel } from '../../../src/model/release/versions.js';

it.each(['4.9.1', 'v4.9.1', '=4.9.1', '14.0.0-bb.3', '1.0.0+up2', '2024.01.5'])('takes %s for one version', (text) =>
  expect(isExact(text)).toBe(true),
);

it.each(['4.9', '4', '4.9.x', '*', '', '~4.9.1', '4.9.1 - 5.0.0', '4.9.1 || 4.9.2', 'latest'])(
  'does not take %j for one version',
  (text) => expect(isExact(text)).toBe(false),
);

it.each([
  ['4.9.1', 'v4.9.1', true],
  ['4.9.1', '4.9.1+abc', true],
  ['4.9.1+abc', '4.9.1+def', false],
  ['4.9.1+abc', '4.9.1_abc', true],
  ['4.9.1', '4.9.1-rc.1', false],
  ['4.9', '4.9.7', true],
  ['4.10', '4.1.0', false],
  ['>=4.9, <5', '4.10.0', true],
  ['>=4.9', '4.10.0-rc.1', false],
  ['>=4.9.0-0', '4.10.0-rc.1', true],
  ['1.2.0', '1.2', true],
  ['*', 'master', false],
])('%s admits %s: %s', (constraint, version, expected) => expect(admits(constraint, version)).toBe(expected));

it.each([
  ['4.10.0', '4.9.1', true],
  ['4.9.1', '4.10.0', false],
  ['2.0.0', '2.0.0-rc.1', true],
  ['1.0.0-bb.10', '1.0.0-bb.9', true],
  ['1.0.0+f', '1.0.0+a', false],
  ['master', '1.0.0', undefined],
])('from %s to %s is a downgrade: %s', (from, to, expected) => expect(isDowngrade(from, to)).toBe(expected));

it('splits a chart label at its version', () => {
  expect(parseChartLabel('k8s-2-proxy-1.2.0-rc.1')).toEqual({ chart: 'k8s-2-proxy', version: '1.2.0-rc.1' });
  expect(parseChartLabel('gitlab')).toBeUndefined();
});
