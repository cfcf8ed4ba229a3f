import { expect, it } from 'vitest';
import { assessWorkload } from '../../../src/analysis/health/assess.js';
import { assessCronJob, tellingRuns } from '../../../src/analysis/health/cron-runs.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { ago, condition, ended, event, exited, now, pod, pullFails, ready } from './pods.js';

const options = { masker: new Masker(fullAccess), now };
const template = (image) => ({ spec: { restartPolicy: 'Never', containers: [{ name: 'web', image }] } });
const outcomes = {
  good: [{ conditions: [condition('Complete', 'True')] }, exited('Succeeded', ended(0))],
  failed: [{ conditions: [condition('Failed', 'True')] }, exited('Failed', ended(1))],
  stuck: [{ active: 1 }, pullFails],
  working: [{ active: 1, ready: 1 }, ready()],
};

/** `runs` are the outcomes of its Jobs, oldest first. They all ran `web:1`. */
function assess({ runs = [], image = 'web:1', spec, status, events = [] }) {
  const live = {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'web' },
    spec: { jobTemplate: { spec: { template: template(image) } }, ...spec },
    status,
  };
  const children = runs.map((outcome, index) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: `web-${index}`, creationTimestamp: ago(60 - index) },
    spec: { template: template('web:1') },
    status: outcomes[outcome][0],
  }));
  const ofRuns = tellingRuns(live, children).map((job) => {
    const pods = [pod(job.spec.template, outcomes[runs[children.indexOf(job)]][1])];
    return assessWorkload({ live: job, pods, children: undefined, events: [] }, options);
  });
  return assessCronJob({ live, pods: [], children, events }, ofRuns, options);
}

// prettier-ignore
it.each(Object.entries({
  'a last run that failed': [{ runs: ['good', 'failed'] }, 'crash'],
  'a failed run while the next is at work': [{ runs: ['failed', 'working'] }, 'crash'],
  'a run that cannot start': [{ runs: ['good', 'stuck'] }, 'image-pull'],
  'a stuck run that keeps the new template from running': [{ runs: ['stuck'], image: 'web:2', spec: { concurrencyPolicy: 'Forbid' } }, 'image-pull'],
  'a failed run that was cleared away': [{ status: { lastScheduleTime: ago(5) }, events: [event('CronJob/web', 'SawCompletedJob', 'Saw completed job: web-1, condition: Failed')] }, 'job-failed'],
  'Jobs that a quota refuses': [{ events: [event('CronJob/web', 'FailedCreate', 'exceeded quota: jobs')] }, 'quota'],
}))('fails on %s', (_name, [spec, reason]) => {
  const { state, problems } = assess(spec);
  expect([state, problems[0].reason]).toEqual(['failing', reason]);
});

it.each(
  Object.entries({
    'a failed run that a good one followed': { runs: ['failed', 'good'] },
    'the same, once the good one is cleared away': { runs: ['failed'], status: { lastSuccessfulTime: ago(5) } },
    'a failed run of a template that has changed since': { runs: ['failed'], image: 'web:2' },
    'a failed run of a suspended CronJob': { runs: ['failed'], spec: { suspend: true } },
  }),
)('does not fail on %s', (_name, spec) => {
  expect(assess(spec).state).toBe('ready');
});
