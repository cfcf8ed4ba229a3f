import { attempt, KedgeError, messageOf } from '../../base/errors.js';
import type { Tasks } from '../../base/tasks.js';
import { fitView } from '../../model/view/fit.js';
import { slackRefusal } from '../../platform/slack-api/refusals.js';
import { dialog, showDialog } from './dialog.js';
import { errorView } from './error-view.js';
import { publishHome } from './home.js';
import type { SlackParts, SlackRequest } from './request.js';

const REDELIVERY_SECONDS = 3600;

export interface ListenerParts extends SlackParts {
  tasks: Pick<Tasks, 'track'>;
}

/** Drops a redelivery, enforces the rate limit, and has `refuse` tell the person what went wrong. */
export function handle(
  parts: ListenerParts,
  request: SlackRequest,
  delivery: string | undefined,
  work: () => Promise<unknown>,
  refuse: (error: KedgeError) => Promise<unknown> = (error) => tell(parts, request, error),
): Promise<void> {
  const { config, store, log } = parts;
  const { user } = request;
  const guarded = async (): Promise<void> => {
    // With Redis down, reading goes on without these two. Whatever writes is refused where it needs Redis.
    const isFirst = !delivery || (await attempt(store.database.isFirst(delivery, REDELIVERY_SECONDS)));
    if (isFirst === false) return;
    const requests = isFirst === true ? await attempt(store.database.countInMinute(user)) : 0;
    if (typeof requests === 'number' && requests > config.requestsPerMinute) {
      throw new KedgeError('limit', `You have passed the limit of ${config.requestsPerMinute} requests a minute.`, {
        hint: 'Wait a minute.',
      });
    }
    await work();
  };
  const report = async (error: unknown): Promise<void> => {
    if (error instanceof KedgeError) {
      if (error.code === 'unreachable') log.warn({ user, reason: error.message }, 'A request could not be served');
      return void (await refuse(error));
    }
    log.error({ user, stack: (error as Error).stack }, 'A request failed');
    const refused = slackRefusal(error);
    const message = refused
      ? `Slack refused Kedge's answer: ${refused}. Run kedge doctor.`
      : 'Kedge failed on this request. Its log says why.';
    await refuse(new KedgeError('internal', message));
  };
  return parts.tasks.track(
    guarded()
      .catch(report)
      .catch((error: unknown) => log.warn({ user, reason: messageOf(error) }, 'Could not answer')),
  );
}

/** Answers this person alone, where they are looking: in their dialog, their channel or their Home tab. */
export function tell(parts: SlackParts, request: SlackRequest, error: KedgeError): Promise<void> {
  const view = errorView(error);
  if (request.dialog) return showDialog(parts, request, dialog('Kedge', fitView(view).shown));
  return request.channel ? parts.messenger.postEphemeral(request, view) : publishHome(parts, request.user, error);
}
