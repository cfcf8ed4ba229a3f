import { describeError, hasCode, KedgeError } from '../../base/errors.js';
import { attempt } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import { listAt, objectAt } from '../../model/manifest/json.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import { Masker, type Reader } from '../../model/masking/masker.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import { isRecorded } from '../../sources/helm/release-state.js';
import { maskerFor, type ParsedRevision } from '../../sources/helm/revision.js';
import { applicationOf, helmReleaseOf } from '../../sources/releases/reconcilers.js';
import { type EditContext, editEvents, type Edits } from './edit-events.js';
import { type EventFacts, eventPlaceOf, type TimelineEvent, toTimelineEvent, type UndatedChange } from './event.js';
import { fluxEvents } from './flux-events.js';
import { toWarningOwner, type WarningOwner } from './owners.js';
import type { PickedRecords } from './pick-records.js';
import { prunedRevisions, revisionEvents } from './revision-events.js';
import { prunedSyncs, syncEvents } from './sync-events.js';
import { type Warning, warningEvents } from './warning-events.js';

/** What was read of one release. Nothing in it is masked. An Application has no records. */
export interface ReleaseTraces extends PickedRecords {
  release: ReleaseOutline;
  revisions: ReadonlyMap<RecordRef, ParsedRevision | KedgeError>;
  objects: LiveObject[];
}

export interface ReleaseTimeline {
  events: TimelineEvent[];
  undated: UndatedChange[];
  /** What the cluster no longer remembers of it. */
  forgotten: string[];
  /** Why parts of it could not be read. */
  unread: string[];
}

export interface TimelineQuestion extends Pick<EditContext, 'window' | 'ignore' | 'now'> {
  reader: Reader;
  optional: OptionalReads;
}

/** Every object that the release has or had in these records, its hooks, and its HelmRelease or Application. */
export function ownersIn({ release, revisions, objects }: ReleaseTraces): WarningOwner[] {
  const parsed = readable(revisions);
  const hooks = parsed.flatMap(({ revision }) =>
    revision.hooks.map(({ kind, name }) => ({ kind, metadata: { name } })),
  );
  return [
    ...objects.map(({ live, recorded }) => live ?? recorded.body),
    ...parsed.flatMap((each) => each.objects.map(({ body }) => body)),
    ...hooks,
    ...(release.reconciler ? [release.reconciler.object] : []),
  ].map((body) => toWarningOwner(body, release.namespace));
}

/** It reads nothing. */
export async function releaseTimeline(
  traces: ReleaseTraces,
  around: { warnings: readonly Warning[]; owners: readonly WarningOwner[] },
  question: TimelineQuestion,
): Promise<ReleaseTimeline> {
  const { release, revisions, skipped } = traces;
  const { window } = question;
  const home = release.namespace;
  const masker = await maskerOf(traces, question.reader);
  const [application, helmRelease] = [applicationOf(release), helmReleaseOf(release)];
  const history = isRecorded(release) ? { ...traces, release, masker } : undefined;
  const edits = editsIn(traces, { ...question, release, masker });
  const facts: EventFacts[] = [
    ...(history ? await revisionEvents(history, window) : []),
    ...(application ? syncEvents(application, home, masker, window) : []),
    ...edits.flatMap(({ events }) => events),
    ...warningEvents(around.warnings, around.owners, home, masker),
  ];
  if (helmRelease) facts.push(...fluxEvents(helmRelease, facts, home, masker, window));
  const place = eventPlaceOf(release);
  return {
    events: facts.map((each) => toTimelineEvent(place, each)),
    undated: [...edits.flatMap(({ undated }) => undated), ...missingObjects(traces)].map((each) => ({
      ...place,
      ...each,
    })),
    forgotten: [
      ...(history ? prunedRevisions(history, window) : []),
      ...(application ? prunedSyncs(release, application, window) : []),
      ...(skipped.length > 0
        ? [
            `${release.address} has too many revisions in this window. Those up to ${skipped.at(-1)!.number} are left out: ask for a shorter time.`,
          ]
        : []),
    ],
    unread: [...revisions.values(), ...unreadObjects(traces, question.optional)]
      .filter((each) => each instanceof KedgeError)
      .map((problem) => masker.text(describeError(problem))),
  };
}

/** The last deploy that began before the window, among the records that were read. */
export function describeDeployBefore({ release, revisions }: ReleaseTraces, since: number): string | undefined {
  const deploys = isRecorded(release)
    ? readable(revisions).map(({ revision }) => ({ name: `revision ${revision.number}`, at: revision.beganAt }))
    : release.history.map(({ number, modifiedAt }) => ({ name: `sync ${number}`, at: modifiedAt }));
  const last = deploys.findLast(({ at }) => at < since);
  return last && `Before this window, ${last.name} dates from ${formatTime(last.at)}.`;
}

function readable(revisions: ReleaseTraces['revisions']): ParsedRevision[] {
  return [...revisions.values()].filter((each): each is ParsedRevision => !(each instanceof KedgeError));
}

async function maskerOf({ release, revisions, objects }: ReleaseTraces, reader: Reader): Promise<Masker> {
  const masker = new Masker(reader).learnObjects(objects.flatMap(({ live, recorded }) => [live, recorded.body]));
  for (const { revision } of readable(revisions)) await attempt(maskerFor([revision], masker));
  const { object } = release.reconciler ?? {};
  const earlier = applicationOf(release) ? listAt(object, 'status', 'history') : [];
  if (object)
    masker.learnValues(
      objectAt(object, 'spec'),
      ...earlier.map((entry) => ({ source: objectAt(entry, 'source'), sources: listAt(entry, 'sources') })),
    );
  return masker;
}

function editsIn({ release, objects }: ReleaseTraces, context: EditContext): Edits[] {
  const edited = objects.flatMap(({ live, recorded, unknownBody }) =>
    live ? [{ live, recorded: unknownBody ? undefined : recorded.body }] : [],
  );
  const reconciler = release.reconciler ? [{ live: release.reconciler.object }] : [];
  return [...edited, ...reconciler].map((object) => editEvents(object, context));
}

/** A deletion leaves no entry behind. Only of a deploy that has succeeded is it known that the object was there. */
function missingObjects({ release, objects }: ReleaseTraces): Edits['undated'] {
  if (!isRecorded(release) || release.newest.status !== 'deployed') return [];
  return objects
    .filter(({ live, problem, unserved, ref }) => !live && !problem && !unserved && ref.name && ref.kind !== 'Job')
    .map(({ ref }) => formatObject(ref, release.namespace))
    .map((object) => ({
      object,
      summary: `${object} is in revision ${release.newest.number}, and not in the cluster.`,
    }));
}

function unreadObjects({ objects }: ReleaseTraces, optional: OptionalReads): KedgeError[] {
  return objects.flatMap(({ problem, ref }) => {
    if (!hasCode(problem, 'forbidden')) return problem ?? [];
    optional.lack(`get ${ref.kind}`, 'show hand edits of those objects');
    return [];
  });
}
