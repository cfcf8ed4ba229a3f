import { buildLive, toLiveObject } from '../../../lab/builders/live-object.js';
import { buildRevisions } from '../../../lab/builders/revision.js';
import { pickRecords } from '../../../src/analysis/timeline/pick-records.js';
import { ownersIn, releaseTimeline } from '../../../src/analysis/timeline/release-timeline.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { OptionalReads } from '../../../src/platform/kube/optional-reads.js';
import { toReleaseState } from '../../../src/sources/helm/release-state.js';
import { parseRevision } from '../../../src/sources/helm/revision.js';

/** A time of day on the day of the builders, whose hand edits are made at 15:30. */
export const at = (time) => Date.parse(`2026-03-01T${time}Z`);
export const afternoon = { since: at('14:00'), until: at('16:00') };

/** Of shop/web. A revision also takes `began` and `modified`, as times of day. */
export async function buildTraces({ revisions: specs, edits = [], window = afternoon, most = 100 }) {
  const name = { namespace: 'shop', name: 'web' };
  const timed = specs.map((spec) => ({
    ...spec,
    info: { last_deployed: new Date(at(spec.began ?? '12:00')).toISOString(), ...spec.info },
  }));
  const built = buildRevisions(name, timed);
  for (const [index, { ref }] of built.entries()) {
    const { modified, began = '12:00' } = specs[index];
    ref.createdAt = at(began);
    ref.modifiedAt = at(modified ?? (ref.status === 'superseded' ? (specs[index + 1]?.began ?? began) : began));
  }
  const release = toReleaseState(
    'prod',
    built.map(({ ref }) => ref),
  );
  const revisions = new Map(await Promise.all(built.map(async (each) => [each.ref, await parseRevision(each)])));
  const objects = revisions
    .get(release.baseline ?? release.newest)
    .objects.map((object) => toLiveObject(object, buildLive(object.body, name, 'csa', edits), 'shop'));
  return { release, revisions, objects, ...pickRecords(release, window, most) };
}

export function timelineOf(traces, { warnings = [], window = afternoon, ...question } = {}) {
  return releaseTimeline(
    traces,
    { warnings, owners: ownersIn(traces) },
    { window, ignore: [], now: new Date(at('16:00')), reader: fullAccess, optional: new OptionalReads(), ...question },
  );
}

export const linesOf = ({ events }) => events.map((event) => `${event.at.slice(11, 16)} ${event.summary}`);
