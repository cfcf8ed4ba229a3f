import { expect, it } from 'vitest';
import { limitRangeViolations } from '../../../../src/analysis/preflight/pods/limit-range.js';
import { limitRange, web } from '../objects.js';
import { templateOf } from './support.js';

it.each([
  [{ min: { cpu: '100m' } }, { requests: { cpu: '50m' } }, 'demands at least 100m'],
  [{ min: { cpu: '100m' } }, {}, undefined],
  [{ max: { memory: '1Gi' } }, { limits: { memory: '2Gi' } }, 'allows at most 1Gi'],
  [{ max: { memory: '1Gi' } }, { limits: { memory: '1024Mi' } }, undefined],
  [{ default: { cpu: '500m' } }, { requests: { cpu: '1' } }, 'lower default limit'],
  [{ default: { cpu: '500m' } }, { limits: { cpu: '1' } }, undefined],
  [{ maxLimitRequestRatio: { cpu: '2' } }, { requests: { cpu: '1' }, limits: { cpu: '3' } }, 'at most 2 times'],
  [{ type: 'Pod', max: { cpu: '1' } }, {}, 'The pod sets no limit for cpu'],
])('%j and %j', (limit, resources, words) => {
  const violations = limitRangeViolations(templateOf(web({ resources })), [limitRange(limit)]);
  expect(violations).toEqual(words ? [expect.stringContaining(words)] : []);
});
