import { isKedgeManager } from '../../analysis/timeline/edit-events.js';
import {
  type EventPlace,
  overlapsWindow,
  type TimelineEvent,
  type TimeWindow,
  toTimelineEvent,
} from '../../analysis/timeline/event.js';
import { listOf, truncate } from '../../base/words.js';
import {
  describePerson,
  isApplied,
  isAutomatic,
  isFinished,
  type Run,
  titleOf,
  type ShownPlan,
  type Stage,
} from '../../model/run/run.js';
import { allApprovers, journalIdOf, plansOf } from '../../model/run/stages.js';
import { describeWrites } from '../runs/plan-writes.js';

export interface PlacedRun {
  run: Run;
  place: EventPlace;
}

/** For the clocks of Kedge and the API server. */
const SKEW_MS = 60_000;
const MESSAGE_CHARACTERS = 300;

/** The events with these runs among them. What a run itself wrote or reported is told once, as that run. */
export function withRuns(
  events: readonly TimelineEvent[],
  runs: readonly PlacedRun[],
  window: TimeWindow,
): TimelineEvent[] {
  const told = runs.filter(({ run }) => overlapsWindow(window, timeOf(run, window), endOf(run) ?? Infinity));
  const own = new Set<TimelineEvent>();
  const runEvents = told.map((placed) => {
    const its = events.filter((event) => isOfRun(event, placed));
    for (const event of its) own.add(event);
    return runEvent(placed, its.find(({ type }) => type === 'revision')?.revision, window);
  });
  return [...events.filter((event) => !own.has(event)), ...runEvents];
}

/** When it began to act, which can be long after it was asked for. */
function timeOf(run: Run, { until }: TimeWindow): number {
  return firstWriteOf(run) < until ? firstWriteOf(run) : Date.parse(run.createdAt);
}

/** Not a number if it has written nothing. */
function firstWriteOf({ log }: Run): number {
  return Date.parse(log.find(({ outsideJournal }) => !outsideJournal)?.at ?? '');
}

function endOf(run: Run): number | undefined {
  return isFinished(run.state) ? Date.parse(run.finishedAt ?? run.createdAt) : undefined;
}

/** Anyone can give a revision a description, so only the one that the run planned counts as its own. */
function isOfRun(event: TimelineEvent, { run, place }: PlacedRun): boolean {
  if (event.cluster !== place.cluster || event.namespace !== place.namespace) return false;
  const plan = plansOf(run).find((_plan, index) => journalIdOf(run, index + 1) === event.run);
  if (event.type === 'revision')
    return !!plan && event.release === place.release && event.revision === plan.newRevision;
  if (event.type === 'warning') return !!plan;
  const [at, began] = [Date.parse(event.at), firstWriteOf(run)];
  return (
    isKedgeManager(event.tool) &&
    (place.release ?? event.release) === event.release &&
    at >= began - SKEW_MS &&
    at <= (endOf(run) ?? Infinity) + SKEW_MS
  );
}

function runEvent({ run, place }: PlacedRun, revision: number | undefined, window: TimeWindow): TimelineEvent {
  const { id, state, target, reason, breakGlass, result, undoneBy } = run;
  const [requester, approvers] = [describePerson(run.requester), allApprovers(run).map(describePerson)];
  const object = target.name.includes('/') ? target.name : undefined;
  const people = [
    `${isAutomatic(run.requester) ? 'prepared for' : 'asked by'} ${requester}`,
    ...(approvers.length > 0 ? [`approved by ${listOf(approvers)}`] : []),
  ];
  const quoted = (label: string, text: string | undefined): string[] =>
    text ? [`${label}: ${truncate(String(text).replace(/\s+/g, ' '), MESSAGE_CHARACTERS)}`] : [];
  return toTimelineEvent(place, {
    at: timeOf(run, window),
    endedAt: endOf(run),
    type: 'run',
    title: `Run ${id} of ${titleOf(run)}${object ? ` on ${object}` : ''}: ${state.replaceAll('-', ' ')}, ${people.join(', ')}`,
    details: [
      ...quoted('Break-glass', breakGlass),
      ...quoted('Reason', reason),
      ...(state === 'succeeded' ? [] : quoted('Result', result?.message)),
      ...(undoneBy ? [`Undone since, by run ${undoneBy}`] : []),
      ...(run.stages?.flatMap(describeStage) ?? describePlan(run.plan, isApplied(run))),
      ...(revision === undefined ? [] : [`It wrote revision ${revision}`]),
    ],
    revision,
    outcome: state,
    object,
    run: id,
    requester,
    approvers,
  });
}

function describeStage({ manual, plan, done }: Stage): string[] {
  const answered = manual?.outcome ? [`Manual step ${manual.name}: ${manual.outcome}`] : [];
  return [...answered, ...describePlan(plan, !!done)];
}

/** Only of a plan that is applied is it known that it is what happened. */
function describePlan(plan: ShownPlan, isInEffect: boolean): string[] {
  const changes = describeWrites(plan);
  return isInEffect ? changes : changes.map((change) => `Planned: ${change}`);
}
