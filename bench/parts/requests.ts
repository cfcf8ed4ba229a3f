import assert from 'node:assert/strict';
import { FaultProxy, type ProxiedRequest } from '../../lab/fault-proxy.js';
import { kedge } from '../cli.js';
import type { Part } from '../figure.js';
import type { BenchFleet } from '../fleet.js';

const DISCOVERY = /^\/(openapi\/.*|api(\/v1)?|apis(\/[^/]+){0,2})$/;

export const requests: Part<'base' | 'large'> = {
  fleets: ['base', 'large'],
  async measure({ base, large }) {
    const [few, many] = [await requestsOf(base, '-A'), await requestsOf(large, '-A')];
    const single = await requestsOf(large, large.drifted[0]!);
    const wide = single.filter(({ namespace, path }) => !namespace && !DISCOVERY.test(path));
    const unit = 'requests';
    return [
      { what: '`drift -A`, 2,000 objects', value: few.length, unit },
      // Any request for each release, let alone each object, would break this bound many times over.
      { what: '`drift -A`, 20,000 objects', value: many.length, unit, atMost: large.releases.length / 10 },
      {
        what: '`drift RELEASE`, cluster-wide lists',
        from: `${single.length} in all`,
        value: wide.length,
        unit,
        atMost: 0,
      },
    ];
  },
};

async function requestsOf(fleet: BenchFleet, target: string): Promise<ProxiedRequest[]> {
  const proxy = await FaultProxy.start(fleet.lab);
  const { code, stderr } = await kedge(fleet, ['drift', target, '--kubeconfig', proxy.kubeconfig]);
  await proxy.stop();
  assert.equal(code, 2, stderr);
  return proxy.requests;
}
