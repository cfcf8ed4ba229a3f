import { attempt } from '../../base/errors.js';
import { count, firstLines, formatTime, truncate } from '../../base/words.js';
import { warningsOf } from '../../model/run/plan-view.js';
import { addressOf, isAutomatic, titleOf } from '../../model/run/run.js';
import { manualPromptView, summariseRun } from '../../model/run/stages-view.js';
import { plansAhead } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { type Block, buttons, heading, labelled, list, note, paragraph, type Span } from '../../model/view/view.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { visibilityIn } from '../../workflows/access/slack-caller.js';
import { hasExpired } from '../../workflows/runs/run-change.js';
import { asksPerson, reviewButton } from '../../workflows/runs/run-message.js';
import type { SlackParts } from './request.js';

const MOST_PLANS = 8;
const MOST_WARNINGS = 2;

/** The plans that wait for this person, their own, and the others that they may read. Without a `fleet` they may read nothing here. */
export async function plansSection(parts: SlackParts, user: string, fleet: Fleet | undefined): Promise<Block[]> {
  const { policy, store } = parts;
  const [visible, open] = await Promise.all([fleet ? visibilityIn(fleet, {}) : () => false, store.runs.open()]);
  const waiting = open.values
    .filter((run) => asksPerson(run) && !hasExpired(run) && policy.clusterNames.includes(run.target.cluster))
    .sort((a, b) => a.expiresAt.localeCompare(b.expiresAt));
  const forThem: StoredRun[] = [];
  let unknown = 0;
  for (const run of waiting) {
    const denied = await attempt(policy.assertMayAnswer(user, run, 'recent'));
    if (denied && denied.code !== 'forbidden') unknown++;
    const hasAnswered = run.state === 'awaiting-approval' && run.approvers.some(({ id }) => id === user);
    if (!denied && !hasAnswered) forThem.push(run);
  }
  const rest = waiting.filter((run) => visible(run.target) && !forThem.includes(run));
  const [own, others] = [true, false].map((isOwn) => rest.filter(({ requester }) => (requester.id === user) === isOwn));
  if (!fleet && forThem.length + unknown === 0) return [];
  const shown = await Promise.all(
    forThem.slice(0, MOST_PLANS).map((run) => (visible(run.target) ? planEntry(run) : elsewhereEntry(parts, run))),
  );
  const none = forThem.length === 0 ? 'No plan is waiting for you.' : '';
  const verdict =
    unknown > 0
      ? `Slack did not say whether you may approve ${count(unknown, 'waiting plan')}. Open this tab again.`
      : none;
  return [
    heading('Waiting for you'),
    ...(forThem.length > 0 ? [...shown.flat(), more(forThem)] : []),
    paragraph(verdict),
    ...briefly('Your requests', own!),
    ...briefly('Waiting for others', others!),
    note(open.skipped.length > 0 ? `${count(open.skipped.length, 'stored run')} could not be read: /kedge runs` : ''),
  ];
}

function planEntry(run: StoredRun): Block[] {
  const { reason } = run;
  const warnings = firstLines(plansAhead(run).flatMap(warningsOf), MOST_WARNINGS).map((warning) =>
    truncate(warning, 300),
  );
  return [
    paragraph(...describe(run)),
    ...manualPromptView(run),
    paragraph(summariseRun(run), reason ? ` Reason: ${truncate(reason, 300)}` : ''),
    ...(warnings.length > 0 ? [labelled('Warnings'), list(warnings)] : []),
    buttons(reviewButton(run)),
  ];
}

/** The config keeps this cluster to its channels, so nothing of the plan is shown here. */
async function elsewhereEntry({ messenger }: SlackParts, { message, expiresAt }: StoredRun): Promise<Block[]> {
  const place = await messenger.pointTo(message);
  return [
    paragraph(
      'A plan waits for you in ',
      ...place,
      `, until ${formatTime(expiresAt)}. The config does not let Kedge show it here.`,
    ),
  ];
}

function briefly(title: string, runs: StoredRun[]): Block[] {
  const entries = runs
    .slice(0, MOST_PLANS)
    .flatMap((run) => [paragraph(...describe(run)), buttons({ ...reviewButton(run), style: undefined })]);
  return runs.length > 0 ? [heading(title), ...entries, more(runs)] : [];
}

function describe(run: StoredRun): Span[] {
  const { target, requester, message, id, expiresAt } = run;
  return [
    { code: addressOf(target) },
    ` ${titleOf(run)}, ${isAutomatic(requester) ? 'prepared for' : 'asked by'} ${requester.name} in `,
    { channel: message.channel },
    ` (run ${id}; expires ${formatTime(expiresAt)})`,
  ];
}

function more({ length }: StoredRun[]): Block {
  return note(length > MOST_PLANS ? `And ${length - MOST_PLANS} more: /kedge runs` : '');
}
