import { asSentence, formatTime } from '../../base/words.js';
import { remedyCommand } from '../finding/finding.js';
import { sourceChangeView } from '../finding/source-change.js';
import {
  type Block,
  codeBlock,
  heading,
  labelled,
  list,
  note,
  paragraph,
  type Span,
  suggestions,
  type Tone,
} from '../view/view.js';
import {
  addressOf,
  describePerson,
  isApplied,
  isAutomatic,
  type Person,
  type Run,
  type RunState,
  titleOf,
} from './run.js';
import { manualPromptView, stepsView } from './stages-view.js';
import { allApprovers, plansOf } from './stages.js';

const STATES: Record<RunState, [string, Tone | undefined]> = {
  planned: ['Plan', undefined],
  'awaiting-approval': ['Awaiting approval', 'info'],
  queued: ['Queued', 'info'],
  running: ['Running', 'info'],
  'awaiting-manual-step': ['Waiting for a person', 'warning'],
  succeeded: ['Succeeded', 'good'],
  reverted: ['Reverted', 'warning'],
  'needs-attention': ['Needs attention', 'critical'],
  stale: ['Stale', 'warning'],
  rejected: ['Rejected', undefined],
  expired: ['Expired', undefined],
  cancelled: ['Cancelled', undefined],
};

export function runHeading(run: Run): Block {
  const [label, tone] = run.undoneBy ? ['Undone'] : STATES[run.state];
  return heading(`${label}: ${titleOf(run)} on ${addressOf(run.target)}`, tone);
}

/** A run that asks for approval again has, as its result so far, why. */
export function resultView({ result, undoneBy }: Run): Block[] {
  if (!result) return [];
  return [
    paragraph(undoneBy ? `It was taken back by run ${undoneBy}. Its result before that: ` : '', result.message),
    list(result.details),
    ...(result.commands.length > 0 ? [codeBlock(result.commands.join('\n'))] : []),
  ];
}

/** A run that has just been cancelled. One that is running has yet to stop. */
export function cancelView(run: Run): Block[] {
  if (run.state !== 'running') return [runHeading(run), ...resultView(run)];
  return [
    paragraph(
      `Run ${run.id} is stopping. Kedge takes back what it wrote, unless its last write is done.`,
      ` For the result, see its message, or: runs ${run.id}`,
    ),
  ];
}

/** What an applied run has left wrong, and left to do. While its pods are not ready, the only offer is to find out why. */
export function nextView(run: Run): Block[] {
  const { state, target, afterwards, undoneBy } = run;
  if (!isApplied(run) || undoneBy) return [];
  const next = plansOf(run).flatMap((plan) => plan.next ?? []);
  const address = addressOf(target);
  const explain = target.name.includes('/')
    ? { label: 'Explain the namespace', command: ['explain', '--cluster', target.cluster, '-n', target.namespace] }
    : { label: 'Explain the release', command: ['explain', address] };
  const remedies = next.flatMap((step) => step.remedies).map((remedy) => remedyCommand(remedy, address));
  const offers = (
    state === 'succeeded' ? [...remedies, ...(afterwards?.details.length ? [explain] : [])] : [explain]
  ).map((offer, index) => ({ ...offer, primary: index === 0 }));
  return [
    ...(afterwards ? [labelled('Checked afterwards', afterwards.summary), list(afterwards.details)] : []),
    ...(next.length > 0 ? [labelled('Still to do'), list(next.map(({ text }) => text))] : []),
    ...sourceChangeView(run.sourceChange),
    ...(offers.length > 0 ? [suggestions(...offers)] : []),
  ];
}

/** Only a run's own message mentions its people: a journal is text from the cluster. */
export function peopleView(run: Run, mentions: boolean = false): Block {
  const { requester, reason, breakGlass, createdAt, state } = run;
  // Those who approved an earlier stage have not approved the plan that waits.
  const approvers = state === 'awaiting-approval' ? run.approvers : allApprovers(run);
  const personSpan = (person: Person): Span =>
    mentions && !isAutomatic(person) ? { user: person.id, name: person.name } : describePerson(person);
  const approved = approvers.flatMap((person, index) => [index === 0 ? ' Approved by ' : ' and ', personSpan(person)]);
  return paragraph(
    isAutomatic(requester) ? 'Prepared for ' : 'Asked by ',
    personSpan(requester),
    ` at ${formatTime(createdAt)}.`,
    ...approved,
    approved.length > 0 ? '.' : '',
    reason ? ` Reason: ${asSentence(reason)}` : '',
    breakGlass ? ` Break-glass: ${breakGlass}` : '',
  );
}

export function footerView({ id, plan, state }: Run): Block {
  const parts = [state !== 'planned' && `Run ${id}`, plan.digest && `plan ${plan.digest.slice(0, 19)}`];
  return note(parts.filter(Boolean).join(' · '));
}

export function runView(run: Run): Block[] {
  return [
    runHeading(run),
    ...manualPromptView(run),
    ...resultView(run),
    ...nextView(run),
    ...(run.state === 'planned' ? [] : [peopleView(run)]),
    ...stepsView(run),
    footerView(run),
  ];
}
