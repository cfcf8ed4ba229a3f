import { expect, it } from 'vitest';
import { describeSuspension } from '../../../../src/remediation/actions/edits/cron-jobs.js';

const NOW = Date.parse('2026-03-02T08:30:00Z');

// prettier-ignore
it.each([
  ['suspending', true, {}, '08:00', 'Its next run is due at 2026-03-02 09:00:00 UTC. When it is resumed, Kubernetes at once starts the last run that it missed.'],
  ['suspending with a deadline', true, { startingDeadlineSeconds: 60 }, '08:00', 'unless that was due more than 60 s before'],
  ['suspending without a time zone', true, { timeZone: undefined }, '08:00', "if the cluster's clock is in UTC"],
  ['resuming in time', false, {}, '08:00', 'has missed no run'],
  ['resuming late', false, {}, '05:00', 'since 2026-03-02 06:00:00 UTC. Kubernetes starts the last of them at once'],
  ['resuming within the deadline', false, { startingDeadlineSeconds: 3600 }, '05:00', 'starts the last of them at once'],
  ['resuming past the deadline', false, { startingDeadlineSeconds: 60 }, '05:00', 'none is made up for'],
  ['resuming a schedule that Kedge cannot read', false, { schedule: '@every 1h' }, '05:00', 'may start one at once'],
])('says what follows from %s', (_name, suspends, spec, last, expected) => {
  const cronJob = { spec: { schedule: '0 * * * *', timeZone: 'UTC', ...spec }, status: { lastScheduleTime: `2026-03-02T${last}:00Z` } };
  expect(describeSuspension('CronJob/report', cronJob, suspends, NOW).join(' ')).toContain(expected);
});
