import { expect, it } from 'vitest';
import { DAY_MS } from '../../../src/base/words.js';
import { describeBlindSpots } from '../../../src/workflows/timeline/blind-spots.js';

const now = Date.parse('2026-03-01T16:00Z');
const back = (ms) => ({ window: { since: now - ms, until: Infinity } });
const usual = { ...back(60_000), now, scopes: [{ single: true, declared: [] }], hasRedis: true, hearsAlerts: true };
const said = (facts) => describeBlindSpots({ ...usual, unknownClusters: [], ...facts }).join('\n');

it.each([
  [back(7_200_000), 'before 2026-03-01 15:00:00 UTC may be gone'],
  [back(40 * DAY_MS), 'their journals expire'],
  [back(40 * DAY_MS), 'keeps alerts for 30 days'],
  [{ hasRedis: false }, 'alerts, and runs that never started, are missing'],
  [{ hearsAlerts: false }, 'config routes none'],
  [{ unknownClusters: ['prod'] }, 'Redis has for prod'],
  [{ scopes: [{ single: false, declared: [] }] }, 'only if you name the release'],
  [{ scopes: [{ single: true, declared: [{ reconciler: { tool: 'Argo CD', object: {} } }] }] }, 'Argo CD keeps'],
])('says only where it applies: %j', (facts, words) => {
  expect(said(facts)).toContain(words);
  expect(said({})).not.toContain(words);
});
