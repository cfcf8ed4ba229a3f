import { expect, it } from 'vitest';
import { observeScope } from '../../../../src/analysis/explain/observation/observer.js';
import { loadFleet } from '../../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../../src/platform/config/config.js';
import { Cluster } from '../../../../src/platform/kube/cluster.js';
import { resolveScopes } from '../../../../src/sources/releases/scope.js';
import { lab } from '../../../support/lab.js';
import { installShop } from '../../../support/shop.js';

/** Everything that can be reached from `root`. */
function reachableFrom(root) {
  const found = new Set([root]);
  for (const value of found) {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    for (const inner of value instanceof Map ? value.values() : Object.values(value)) found.add(inner);
  }
  return [...found];
}

it('keeps the cluster, and any function that could read it, out of what it observed', async () => {
  const shop = await installShop();
  await shop.paint('red');
  const fleet = await loadFleet(noConfig, { env: lab.env });
  const { scopes } = await resolveScopes(fleet, shop.release, {});
  const { scope } = await observeScope(scopes[0], { config: noConfig, now: new Date() });
  expect(scope.observations).toMatchObject([{ drift: [{ path: ['data', 'colour'] }] }]);
  expect(reachableFrom(scope).filter((value) => value instanceof Cluster || typeof value === 'function')).toEqual([]);
});
