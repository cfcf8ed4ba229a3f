import { asSentence, firstLines } from '../../base/words.js';
import { heading, labelled, note, paragraph, type Block } from '../view/view.js';
import { doneView, planView, summariseSteps } from './plan-view.js';
import { isApplied, isFinished, type LogLine, type ManualStep, type Run, type Stage } from './run.js';
import { currentStage, hasStages, isReversible, needsJournal, stagesInEffect, stepsThatWrite } from './stages.js';
import { inPastTense } from './step-title.js';

type Shown = Pick<Run, 'state' | 'result' | 'plan' | 'stages' | 'stage'>;

export function stepsView(run: Shown): Block[] {
  const { state, plan, stages, stage = 1 } = run;
  if (!stages) {
    if (isApplied(run)) return doneView(plan);
    return [labelled(isFinished(state) ? 'The plan was' : 'Summary', summariseSteps(plan)), ...planView(plan)];
  }
  const views = stages.flatMap((each, index) => stageView(run, each, index + 1));
  if (isFinished(state)) return views;
  const replans = 'After a manual step, Kedge plans again. If the plan has changed, it asks for approval again.';
  return [
    labelled(stage > 1 ? 'Still to come' : 'Summary', summariseRun(run)),
    ...views,
    note(stages.slice(stage - 1).some(({ manual }) => manual && !manual.outcome) ? replans : ''),
  ];
}

function stageView(run: Shown, { manual, plan, done }: Stage, number: number): Block[] {
  const isAsked = run.state === 'awaiting-manual-step' && number === run.stage;
  return [
    ...(hasStages(run)
      ? [heading(`Stage ${number} of ${run.stages!.length}${statusOfStage(run, number, !!done)}`)]
      : []),
    ...(manual && !isAsked ? [manualStepView(manual)] : []),
    ...(done ? doneView(plan) : planView(plan)),
  ];
}

function statusOfStage({ state, stage = 1 }: Shown, number: number, isApplied: boolean): string {
  if (number < stage || state === 'succeeded') return ': done';
  if (!isFinished(state)) return '';
  if (number > stage) return ': not started';
  return isApplied ? ': applied, but it needs attention' : ': not done';
}

/** All that is ahead, in a few sentences. */
export function summariseRun(run: Pick<Run, 'plan' | 'stages' | 'stage'>): string {
  const ahead = run.stages?.slice((run.stage ?? 1) - 1) ?? [{ plan: run.plan }];
  const sentences = ahead.flatMap(({ manual, plan }: Stage) => [
    ...(manual && !manual.outcome ? [`Wait for a person (${manual.name}).`] : []),
    ...(plan.unplanned ? ['Ask for approval of a new plan.'] : needsJournal(plan) ? [summariseSteps(plan)] : []),
  ]);
  return sentences.join(' ') || summariseSteps(run.plan);
}

function manualStepView({ name, text, condition, outcome }: ManualStep): Block {
  const when = condition && !outcome ? `, if ${condition}` : '';
  return labelled(`Manual step${when}`, `${asSentence(name)} ${asSentence(text)}`, outcome ? ` ${outcome}` : '');
}

/** What a run that waits for its manual step asks, and what is in effect meanwhile. */
export function manualPromptView(run: Run): Block[] {
  const manual = run.state === 'awaiting-manual-step' && currentStage(run)?.manual;
  if (!manual) return [];
  return [
    ...(manual.problem ? [labelled('Kedge cannot go on', manual.problem)] : []),
    labelled(manual.name, manual.text),
    ...describeInEffect(run).map((text) => note(text)),
  ];
}

export function describeInEffect(run: Run): string[] {
  return stagesInEffect(run).map(({ number, plan }) => {
    const written = stepsThatWrite(plan).map(({ title }) => inPastTense(title));
    const lasting = isReversible(plan) ? '' : ' That cannot be undone.';
    return `In effect from stage ${number}: ${firstLines(written, 4).map(asSentence).join(' ')}${lasting}`;
  });
}

/** A line of the log, with what its inspection showed. */
export function logLineView({ text, view }: LogLine): Block[] {
  return view ? [paragraph({ strong: text }), ...view] : [note(text)];
}
