import { expect, it } from 'vitest';
import { judgeQuota } from '../../../../src/analysis/preflight/pods/quota.js';
import { cpu, job, web } from '../objects.js';
import { podsOf, templateOf } from './support.js';

const sized = (replicas, amount, rollingUpdate = {}, image = 'web:2') =>
  web({ ...cpu(amount), image }, { replicas, strategy: { rollingUpdate } });
const running = sized(2, '1', {}, 'web:1');

/** Two pods of one CPU run, and others take one more. */
function judge(next, hard, { spec = {}, freed = [], hook = undefined } = {}) {
  const isJob = next.kind === 'Job';
  const workload = {
    next: podsOf(next, isJob ? undefined : running, hook),
    pod: templateOf(next),
    old: isJob ? [] : [running, running].map(templateOf),
  };
  const quota = {
    metadata: { name: 'team' },
    spec: { hard: { 'requests.cpu': hard }, ...spec },
    status: { used: { 'requests.cpu': '3' } },
  };
  return judgeQuota(quota, { workloads: [workload], freed, objects: [] }).map(({ advice }) => /to \w+/.exec(advice)[0]);
}

it.each([
  ['more replicas than fit', sized(4, '1', {}, 'web:1'), '4', {}, ['to 5']],
  ['more replicas that just fit', sized(4, '1', {}, 'web:1'), '5', {}, []],
  ['larger pods', sized(2, '2'), '4', {}, ['to 5']],
  ['no room for a surge', sized(2, '1'), '3', {}, ['to 4']],
  ['room for part of the surge', sized(2, '1', { maxSurge: 2 }), '4', {}, []],
  ['an old pod that may go first', sized(2, '1', { maxUnavailable: 1 }), '3', {}, []],
  ['Recreate', web({ ...cpu('1'), image: 'web:2' }, { replicas: 2, strategy: { type: 'Recreate' } }), '3', {}, []],
  ['room that a deleted workload frees', sized(2, '1'), '3', { freed: [templateOf(running)] }, []],
  ['an unchanged workload over a lowered quota', running, '1', {}, []],
  ['a quota of another scope', sized(4, '1'), '3', { spec: { scopes: ['Terminating'] } }, []],
  ['a hook beside the running pods', job(cpu('500m')), '3', { hook: 'pre' }, ['to 3500m']],
])('%s', (_, next, hard, options, raises) => {
  expect(judge(next, hard, options)).toEqual(raises);
});
