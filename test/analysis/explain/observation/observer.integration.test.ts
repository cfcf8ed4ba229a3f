import { expect, it } from 'vitest';
import { observeScope } from '../../../../src/analysis/explain/observation/observer.js';
import { loadFleet } from '../../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../../src/platform/config/config.js';
import { Cluster } from '../../../../src/platform/kube/cluster.js';
import { resolveScopes } from '../../../../src/sources/releases/scope.js';
import { lab } from '../../../support/lab.js';
import { reachableFrom } from '../../../support/reachable.js';
import { installShop } from '../../../support/shop.js';

it('keeps the cluster, and any function that could read it, out of what it observed', async () => {
  const shop = await installShop();
  await shop.paint('red');
  const fleet = await loadFleet(noConfig, { env: lab.env });
  const { scopes } = await resolveScopes(fleet, shop.release, {});
  const { value: scope } = await observeScope(scopes[0], { config: noConfig, now: new Date() }).next();
  expect(scope.observations).toMatchObject([{ drift: [{ path: ['data', 'colour'] }] }]);
  expect(reachableFrom(scope).filter((value) => value instanceof Cluster || typeof value === 'function')).toEqual([]);
});
