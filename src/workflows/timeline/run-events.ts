import { describeFieldChange } from '../../analysis/diff/entries.js';
import { isKedgeManager } from '../../analysis/timeline/edit-events.js';
import {
  type EventPlace,
  overlapsWindow,
  type TimelineEvent,
  type TimeWindow,
  toTimelineEvent,
} from '../../analysis/timeline/event.js';
import { listOf, truncate } from '../../base/words.js';
import { unique } from '../../base/collections.js';
import { describePerson, isApplied, isFinished, type Run, type ShownStep, titleOf } from '../../model/run/run.js';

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

/** When it began to act, which can be long after it was asked for. Without a log, it has done nothing. */
function timeOf({ createdAt, log }: Run, { until }: TimeWindow): number {
  const acted = Date.parse(log[0]?.at ?? '');
  return acted < until ? acted : Date.parse(createdAt);
}

function endOf(run: Run): number | undefined {
  return isFinished(run.state) ? Date.parse(run.finishedAt ?? run.createdAt) : undefined;
}

/** Anyone can give a revision a description, so only the one that the run planned counts as its own. */
function isOfRun(event: TimelineEvent, { run, place }: PlacedRun): boolean {
  if (event.cluster !== place.cluster || event.namespace !== place.namespace) return false;
  if (event.type === 'revision')
    return event.run === run.id && event.release === place.release && event.revision === run.plan.newRevision;
  if (event.type === 'warning') return event.run === run.id;
  const [at, began] = [Date.parse(event.at), Date.parse(run.log[0]?.at ?? '')];
  return (
    isKedgeManager(event.tool) &&
    (place.release ?? event.release) === event.release &&
    at >= began - SKEW_MS &&
    at <= (endOf(run) ?? Infinity) + SKEW_MS
  );
}

function runEvent({ run, place }: PlacedRun, revision: number | undefined, window: TimeWindow): TimelineEvent {
  const { id, state, target, plan, reason, breakGlass, result, undoneBy } = run;
  const [requester, approvers] = [describePerson(run.requester), run.approvers.map(describePerson)];
  const object = target.name.includes('/') ? target.name : undefined;
  const people = [`asked by ${requester}`, ...(approvers.length > 0 ? [`approved by ${listOf(approvers)}`] : [])];
  // A field that changes in the record and in the cluster is one change.
  const changes = unique(plan.steps.filter(({ verb }) => verb !== 'wait').flatMap(describeStep));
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
      // Only of a run that is applied is it known that the plan is what happened.
      ...(isApplied(run) ? changes : changes.map((change) => `Planned: ${change}`)),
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

function describeStep({ verb, title, object, changes }: ShownStep): string[] {
  const lines = changes.flatMap(({ path, change, before = null, after = null, object: within = object }) =>
    path === null || change === 'unchanged'
      ? []
      : `${within} ${path} ${describeFieldChange({ change, before, after })}`,
  );
  return lines.length > 0 || verb === 'record' ? lines : [title];
}
