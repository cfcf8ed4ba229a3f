import { expect, it } from 'vitest';
import { assertMayAddReport } from '../../../src/workflows/access/report-access.js';
import { enforcedIntervalMs, frequencyWarnings } from '../../../src/workflows/reports/frequency.js';
import { approver, requester } from '../../support/runs.js';
import { policyWith, verdictOf } from '../access/support.js';

it.each([
  ['* * * * * *', /every second.*posts in the channel.*counts seconds/],
  ['* 9 * * *', /every minute/],
  ['0,2 9 * * 1', /every 2 minutes/],
  ['*/5 * * * *', /^$/],
  ['@yearly', /^$/],
])('warns of the schedule %s', (cron, warning) => expect(frequencyWarnings({ cron }).join()).toMatch(warning));

it.each([
  ['a faster schedule', '1h', { cron: '*/30 * * * *' }, 3_600_000],
  ['one that is faster only across midnight', '2h', { cron: '0 0,23 * * *' }, 7_200_000],
  ['one among several clusters', '1h', { cron: '* * * * *', scope: '*' }, 3_600_000],
  ['one at the limit', '1d', { cron: '0 9 * * *', timezone: 'Europe/Berlin' }, 0],
  ["another environment's", '1h', { cron: '* * * * *', scope: 'staging' }, 0],
  ["the config's own", '1h', { cron: '* * * * *', author: undefined }, 0],
  ['any, without a limit', undefined, { cron: '* * * * * *' }, 0],
])('limits %s', (_, minReportInterval, schedule, interval) => {
  const policy = policyWith({ minReportInterval });
  expect(enforcedIntervalMs(policy, { scope: 'prod', author: requester, ...schedule })).toBe(interval);
});

it.each([
  [undefined, requester, /^allowed/],
  [['S0TEAM'], requester, /^allowed/],
  [['S0TEAM'], approver, /^forbidden: You may not add reports on prod/],
  [[], requester, /^forbidden/],
  [[], { id: 'terminal:sam', name: 'sam' }, /^allowed/],
])('with reporters %j, a report by %j', async (reporters, author, verdict) => {
  const policy = policyWith({ reporters }, { groups: { S0TEAM: [requester.id] } });
  expect(await verdictOf(() => assertMayAddReport(policy, { author }, 'prod'))).toMatch(verdict);
});
