import { expect, it } from 'vitest';
import { describeReset } from '../../../../src/analysis/preflight/pods/replicas.js';

const scale = {
  name: 'Deployment/web',
  autoscaler: 'HPA',
  now: 10,
  written: 10,
  stated: undefined,
  isStatedAnew: false,
  least: 2,
  most: 20,
};

it.each([
  [{ written: 1 }, 'critical: spec.replicas is no longer in the manifest'],
  [{ written: 8, stated: 8 }, 'warning: The manifest sets spec.replicas to 8'],
  [{ most: 4 }, 'critical: HPA will allow at most 4'],
  [{}, undefined],
  [{ written: 0, stated: 0, isStatedAnew: true }, undefined],
])('ten replicas, and %j', (change, words) => {
  const found = describeReset({ ...scale, ...change }).map(({ severity, cause }) => `${severity}: ${cause}`);
  expect(found).toEqual(words ? [expect.stringContaining(words)] : []);
});
