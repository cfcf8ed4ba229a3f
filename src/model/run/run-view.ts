import { groupBy } from '../../base/collections.js';
import { asSentence, formatTime } from '../../base/words.js';
import { remedyCommand } from '../finding/finding.js';
import { formatValue } from '../manifest/show.js';
import { toYaml } from '../manifest/yaml.js';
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
  isApplied,
  type Person,
  type Run,
  type RunState,
  type ShownChange,
  type ShownPlan,
  type ShownStep,
  titleOf,
} from './run.js';
import { inPastTense } from './step-title.js';

const STATES: Record<RunState, [string, Tone | undefined]> = {
  planned: ['Plan', undefined],
  'awaiting-approval': ['Awaiting approval', 'info'],
  queued: ['Queued', 'info'],
  running: ['Running', 'info'],
  succeeded: ['Succeeded', 'good'],
  reverted: ['Reverted', 'warning'],
  'needs-attention': ['Needs attention', 'critical'],
  stale: ['Stale', 'warning'],
  rejected: ['Rejected', undefined],
  expired: ['Expired', undefined],
  cancelled: ['Cancelled', undefined],
};

export function runHeading(run: Run): Block {
  const [label, tone] = STATES[run.state];
  return heading(`${label}: ${titleOf(run)} on ${addressOf(run.target)}`, tone);
}

export function resultView({ result }: Run): Block[] {
  if (!result) return [];
  return [
    paragraph(result.message),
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

/** What an applied run has left to do. While its pods are not ready, the only offer is to find out why. */
export function nextView({ state, result, plan: { next = [] }, target }: Run): Block[] {
  if (state !== 'succeeded' && !result?.applied) return [];
  const address = addressOf(target);
  const explain = target.name.includes('/') ? [] : [{ label: 'Explain the release', command: ['explain', address] }];
  const remedies = next.flatMap((step) => step.remedies).map((remedy) => remedyCommand(remedy, address));
  const offers = (state === 'succeeded' ? remedies : explain).map((offer, index) => ({
    ...offer,
    primary: index === 0,
  }));
  return [
    ...(next.length > 0 ? [labelled('Still to do'), list(next.map(({ text }) => text))] : []),
    ...(offers.length > 0 ? [suggestions(...offers)] : []),
  ];
}

/** Only a run's own message mentions its people: a journal is text from the cluster. */
export function peopleView(
  { requester, approvers, reason, breakGlass, createdAt }: Run,
  mentions: boolean = false,
): Block {
  const personSpan = ({ id, name }: Person): Span => (mentions ? { user: id, name } : name);
  const approved = approvers.flatMap((person, index) => [index === 0 ? ' Approved by ' : ' and ', personSpan(person)]);
  return paragraph(
    'Asked by ',
    personSpan(requester),
    ` at ${formatTime(createdAt)}.`,
    ...approved,
    approved.length > 0 ? '.' : '',
    reason ? ` Reason: ${asSentence(reason)}` : '',
    breakGlass ? ` Break-glass: ${breakGlass}` : '',
  );
}

export function footerView({ id, plan, state }: Run): Block {
  return note(`${state === 'planned' ? '' : `Run ${id} · `}plan ${plan.digest.slice(0, 19)}`);
}

export function runView(run: Run): Block[] {
  return [
    runHeading(run),
    ...resultView(run),
    ...nextView(run),
    ...(run.state === 'planned' ? [] : [peopleView(run)]),
    ...(isApplied(run) ? doneView(run.plan) : planView(run.plan)),
    footerView(run),
  ];
}

export function planView(plan: ShownPlan): Block[] {
  const { steps, checks, next = [] } = plan;
  return [
    ...steps.flatMap(stepView),
    ...(checks.length > 0 ? [labelled('Then check', `that ${checks.join(', and that ')}. If not, revert.`)] : []),
    ...warningsView('Warnings', plan),
    ...(next.length > 0 ? [labelled('Still to do afterwards'), list(next.map(({ text }) => text))] : []),
  ];
}

/** The plan of a run that was applied. Its waits and checks are left to the result, which says what they found. */
export function doneView(plan: ShownPlan): Block[] {
  const done = plan.steps
    .filter(({ verb }) => verb !== 'wait')
    .map((step) => ({ ...step, title: inPastTense(step.title), restartsPods: false }));
  return [...done.flatMap(stepView), ...warningsView('The plan warned', plan)];
}

function warningsView(label: string, { warnings, next = [] }: ShownPlan): Block[] {
  const shown = warnings.filter((warning) => !next.some(({ text }) => text === warning));
  return shown.length > 0 ? [labelled(label), list(shown)] : [];
}

export function flagsOf({ restartsPods, irreversible }: Pick<ShownStep, 'restartsPods' | 'irreversible'>): string[] {
  return [...(restartsPods ? ['restarts pods'] : []), ...(irreversible ? ['irreversible'] : [])];
}

function stepView(step: ShownStep, index: number): Block[] {
  const lines = [...groupBy(step.changes, ({ object }) => object)].flatMap(([object, changes]) => [
    ...(object && changes[0].path !== null ? [`@ ${object}`] : []),
    ...changes.flatMap(changeLines),
  ]);
  return [
    paragraph({
      strong: `${index + 1}. ${step.title}${flagsOf(step)
        .map((flag) => ` (${flag})`)
        .join('')}`,
    }),
    ...(lines.length > 0 ? [codeBlock(lines.join('\n'), true)] : []),
    ...step.notes.map((text) => note(text)),
  ];
}

/** Values are never cut short: an approver must be able to read all that will be written. */
function changeLines({ object, path, change, before, after }: ShownChange): string[] {
  const side = (sign: string, value: ShownChange['after']): string[] => {
    if (value === undefined) return [];
    if (typeof value === 'string' && value.includes('\n'))
      return [
        `${sign} ${path}: |`,
        ...value
          .trimEnd()
          .split('\n')
          .map((line) => `${sign}   ${line}`),
      ];
    return [`${sign} ${path}: ${formatValue(value, Infinity)}`];
  };
  if (path !== null) {
    if (change !== 'unchanged') return [...side('-', before), ...side('+', after)];
    return after === undefined ? [`  ${path} stays absent`] : side(' ', after);
  }
  return after === undefined
    ? [`${change === 'added' ? '+' : '-'} ${object}`]
    : toYaml(after)
        .trimEnd()
        .split('\n')
        .map((line) => `+ ${line}`);
}
