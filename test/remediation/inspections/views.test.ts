import { expect, it } from 'vitest';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { chooseLogs } from '../../../src/remediation/inspections/chosen-logs.js';
import { isMadeByWorkload } from '../../../src/remediation/inspections/event-subjects.js';
import { eventsView } from '../../../src/remediation/inspections/events.js';
import { boundedFindingsView } from '../../../src/remediation/inspections/findings.js';
import { podStatusWord } from '../../../src/remediation/inspections/pod-row.js';

const running = { state: { running: {} } };
const crashed = { lastState: { terminated: { exitCode: 1 } } };
const waiting = (reason) => ({ state: { waiting: { reason } } });
const pod = (name, containers, init = {}, annotations = {}) => {
  const [main, first] = [containers, init].map((some) =>
    Object.entries(some).map(([name, status]) => ({ name, ...status })),
  );
  return {
    metadata: { name, annotations },
    spec: { containers: main, initContainers: first },
    status: { phase: 'Running', containerStatuses: main, initContainerStatuses: first },
  };
};
const problem = (reason, container) => [{ reason, container, pods: ['a'] }];

// prettier-ignore
it.each([
  ['a back-off', [pod('a', { proxy: running, web: { ...waiting('CrashLoopBackOff'), ...crashed } })], problem('crash', 'web'), ['a web previous']],
  ['a loop between two crashes', [pod('a', { web: { ...running, ...crashed } })], problem('crash', 'web'), ['a web previous']],
  ['a container that has just ended', [pod('a', { web: { state: crashed.lastState, ...crashed } })], problem('crash', 'web'), ['a web']],
  ['an unready container that crashed long ago', [pod('a', { web: { ...running, ...crashed } })], problem('readiness-probe', 'web'), ['a web']],
  ['a new pod that cannot start', [pod('a', { web: waiting('ErrImagePull') }), pod('b', { web: running })], problem('image-pull', 'web'), ['a web', 'b web']],
  ['an init container at work', [pod('a', { web: waiting('PodInitializing') }, { migrate: running })], [], ['a migrate']],
  ['a default container', [pod('a', { proxy: running, web: running }, {}, { 'kubectl.kubernetes.io/default-container': 'web' })], [], ['a web']],
])('chooses the log for %s', (_name, pods, problems, expected) => {
  const chosen = chooseLogs({ pods, health: { problems } });
  expect(chosen.map(({ container, previous }) => `${container.pod.metadata.name} ${container.name}${previous ? ' previous' : ''}`)).toEqual(expected);
});

it.each([
  ['NotReady', pod('a', { web: { ...running, ready: true } })],
  ['Init:CrashLoopBackOff', pod('a', { web: waiting('PodInitializing') }, { migrate: waiting('CrashLoopBackOff') })],
  ['OOMKilled', pod('a', { web: { state: { terminated: { reason: 'OOMKilled', exitCode: 137 } } } })],
  ['Evicted', { status: { phase: 'Failed', reason: 'Evicted' } }],
])('calls a pod %s', (word, live) => expect(podStatusWord(live)).toBe(word));

it.each([
  ['Deployment', 'web-7dd956d9fb-2qkcw', true],
  ['Deployment', 'web-api-7dd956d9fb-2qkcw', false],
  ['DaemonSet', 'web-redis', false],
  ['StatefulSet', 'web-3', true],
  ['CronJob', 'web-29123456-2qkcw', true],
])('takes a %s web for the maker of the lost pod %s: %s', (kind, name, expected) => {
  expect(isMadeByWorkload({ kind, metadata: { name: 'web' } }, { kind: 'Pod', name })).toBe(expected);
});

it('keeps the newest warnings of a flood, and counts the rest', () => {
  const event = (last) => ({
    kind: 'Pod',
    name: 'p',
    reason: 'Failed',
    message: `${last} ${'x'.repeat(2000)}`,
    warning: last < 100,
    count: 1,
    last,
  });
  const reads = { now: new Date(1000), quote: (text, most) => text.slice(0, most), hasFailed: false };
  const view = eventsView(
    Array.from({ length: 200 }, (_, index) => event(index)),
    reads,
  );
  expect(JSON.stringify(view).length).toBeLessThan(4000);
  expect(renderTerminal(view)).toMatch(/^Warning events.*\n.*\n +99 x[^]*9\d older not shown/);
});

it('bounds the findings, leads with those of the object, and says what is left out', () => {
  const long = 'word '.repeat(500);
  const findings = Array.from({ length: 40 }, (_, index) => ({
    ...{
      code: 'c',
      severity: 'critical',
      cluster: 'prod',
      namespace: 'shop',
      release: 'web',
      remedy: null,
      alternatives: [],
    },
    ...{
      subject: `Service/s${index}`,
      summary: `Service/s${index} is down.`,
      cause: long,
      advice: long,
      evidence: Array(30).fill(long),
    },
  }));
  const scope = { cluster: { name: 'prod' }, releases: [{ name: 'web', storageNamespace: 'shop' }], declared: [] };
  const unchecked = [{ cluster: 'prod', reason: 'It timed out.' }];
  const view = boundedFindingsView({ findings, unchecked, notes: [], workloads: [] }, scope, ['Service/s3']);
  expect(JSON.stringify(view).length).toBeLessThan(5000);
  expect(renderTerminal(view)).toMatch(
    /^Service\/s3 is down[^]*39 more findings[^]*It timed out[^]*not the whole answer[^]*explain prod\/shop\/web/,
  );
});
