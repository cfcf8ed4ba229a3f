import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import { renderBlockKit } from '../../model/view/block-kit.js';
import { fitView } from '../../model/view/fit.js';
import { type Block, note } from '../../model/view/view.js';
import { errorView } from './error-view.js';
import { findingsSection } from './home-findings.js';
import { plansSection } from './home-plans.js';
import type { SlackParts } from './request.js';

/** A view holds 100 blocks, and more text than a message. */
const ROOM = { characters: 30_000, blocks: 90 };

/** A refusal is published too, since Slack would go on showing what the person could read before. */
export async function publishHome(parts: SlackParts, user: string, problem?: KedgeError): Promise<void> {
  // These two would only be met again, or be got round, by drawing the rest.
  const view = hasCode(problem, 'limit', 'internal') ? [] : await attempt(homeView(parts, user, new Date()));
  const shown = [problem ?? [], view].flatMap((part) => (part instanceof KedgeError ? errorView(part) : part));
  const { blocks } = renderBlockKit(fitView(shown, ROOM.characters, ROOM.blocks).shown);
  await parts.messenger.client.views.publish({ user_id: user, view: { type: 'home', blocks } });
}

async function homeView(parts: SlackParts, user: string, now: Date): Promise<Block[]> {
  const { policy, store } = parts;
  await policy.directory.person(user, undefined, 'recent');
  const fleet = await attempt(policy.readableFleet(undefined, user));
  if (fleet instanceof KedgeError) return [...(await plansSection(parts, user, undefined)), ...errorView(fleet)];
  const sections = await Promise.all([plansSection(parts, user, fleet), findingsSection(store, fleet, now)]);
  return [...sections.flat(), note(`As of ${formatTime(now.getTime())}. Open this tab again to refresh it.`)];
}
