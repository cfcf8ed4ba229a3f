import { webApi } from '@slack/bolt';
import { expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { kindOfFailure, pauseAfter, TRIES } from '../../../src/platform/slack-api/retry.js';

const answer = (error) => new webApi.WebAPIPlatformError({ ok: false, error });
const status = (code) => new webApi.WebAPIHTTPError(code, '', {}, '');
const network = (code) =>
  new webApi.WebAPIRequestError(new Error('fetch failed', { cause: Object.assign(new Error(), { code }) }));

it.each([
  [answer('is_inactive'), 'refused'],
  [answer('a_code_of_next_year'), 'refused'],
  [new KedgeError('unreachable', 'Could not check.', { cause: answer('no_such_subteam') }), 'refused'],
  [answer('invalid_auth'), 'unauthorised'],
  [new webApi.WebAPIRateLimitedError(3), 'turned-away'],
  [status(503), 'turned-away'],
  [network('ECONNREFUSED'), 'turned-away'],
  [status(500), 'unanswered'],
  [answer('internal_error'), 'unanswered'],
  [answer('<html>Blocked</html>'), 'unanswered'],
  [network('ECONNRESET'), 'unanswered'],
])('takes %s as %s', (error, kind) => {
  expect(kindOfFailure(error)).toBe(kind);
  expect(pauseAfter(error, 1, 'report') === undefined).toBe(kind === 'refused');
});

it('doubles its pauses up to a minute, obeys Retry-After, and ends', () => {
  const pauses = (work) => Array.from({ length: TRIES[work] }, (_, index) => pauseAfter(status(500), index + 1, work));
  const minutes = (work) => Math.round(pauses(work).reduce((sum, ms = 0) => sum + ms, 0) / 60_000);
  expect(pauses('call')).toEqual([250, 500, undefined]);
  expect(pauses('report').slice(-2)).toEqual([60_000, undefined]);
  expect([minutes('report'), Math.round(minutes('runMessage') / 60)]).toEqual([30, 24]);
  expect(pauseAfter(new webApi.WebAPIRateLimitedError(90), 1, 'report')).toBe(90_000);
});
