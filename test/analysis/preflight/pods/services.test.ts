import { describe, expect, it } from 'vitest';
import { findLostPorts, lostBackends } from '../../../../src/analysis/preflight/pods/services.js';
import { front, web } from '../objects.js';
import { templateOf } from './support.js';

const change = (before, after) => ({ name: 'web', before, after });
const backends = (before, after, hasOperator = false) => ({
  templates: [change(before, after)],
  selectors: [],
  hasOperator,
});

describe('a selector', () => {
  const pods = templateOf(web());
  const by = (selector) => front({ selector });
  it.each([
    ['that gains a label', front(), by({ app: 'web', tier: 'front' }), false, true],
    ['that gains a label which pods give themselves', front(), by({ app: 'web', role: 'primary' }), false, false],
    ["that gains a controller's label", front(), by({ app: 'web', 'apps.kubernetes.io/pod-index': '0' }), false, false],
    ['that never matched', by({ app: 'db' }), by({ app: 'db' }), false, false],
    ['that is new, and misses', undefined, by({ app: 'wbe' }), false, true],
    ["that is new, and may be for an operator's pods", undefined, by({ app: 'db' }), true, false],
    ['of an ExternalName Service', front(), front({ type: 'ExternalName', selector: { app: 'db' } }), false, false],
  ])('%s', (_, before, after, hasOperator, isLost) => {
    expect(lostBackends(change(before, after), backends(pods, pods, hasOperator)) !== undefined).toBe(isLost);
  });
});

describe('a target port', () => {
  const pods = (name, containerPort) => templateOf(web({ ports: [{ name, containerPort }] }));
  const to = (targetPort, name = 'http') => front({ ports: [{ name, port: 80, targetPort }] });
  it.each([
    ['whose name the pods lose', to('http'), to('http'), pods('web', 8080), ['critical']],
    ['whose name moves to another number', to('http'), to('http'), pods('http', 9090), []],
    ['whose number the pods lose', to(8080), to(8080), pods('http', 9090), ['warning']],
    ['whose number was never declared', to(3000), to(3000), pods('http', 9090), []],
    ['of a new Service', undefined, to('htpp'), pods('http', 8080), ['warning']],
    ['for metrics', undefined, to('metrics', 'metrics'), pods('http', 8080), ['info']],
  ])('%s', (_, before, after, next, severities) => {
    const found = findLostPorts(change(before, after), backends(pods('http', 8080), next));
    expect(found.map(({ severity }) => severity)).toEqual(severities);
  });
});
