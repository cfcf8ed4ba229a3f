import { webApi } from '@slack/bolt';
import { KedgeError, messageOf } from '../../base/errors.js';

/** What Slack's client threw, also where Kedge has put that into its own words. */
export function slackErrorOf(error: unknown): unknown {
  return error instanceof KedgeError && error.cause ? slackErrorOf(error.cause) : error;
}

/** Slack's own word for a refusal, such as `not_in_channel`. Undefined when the call did not get through. */
export function slackRefusal(error: unknown): string | undefined {
  const cause = slackErrorOf(error);
  const code = cause instanceof webApi.WebAPIPlatformError ? cause.data.error : '';
  // The client gives a body that is not JSON, such as a proxy's error page, as the code.
  const isTrouble = /^(ratelimited|rate_limited|internal_error|fatal_error|service_unavailable|request_timeout)$/;
  return /^\w+$/.test(code) && !isTrouble.test(code) ? code : undefined;
}

export function describeFailure(error: unknown): string {
  return slackRefusal(error) ?? messageOf(error).replace(/\.$/, '');
}

export function isOutsideChannel(error: unknown): boolean {
  return /^(not_in_channel|channel_not_found|is_archived)$/.test(slackRefusal(error) ?? '');
}

export function isTooLong(error: unknown): boolean {
  return /^(msg_blocks_too_long|msg_too_long)$/.test(slackRefusal(error) ?? '');
}
