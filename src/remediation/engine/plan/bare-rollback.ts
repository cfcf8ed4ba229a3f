import { harmOfDropping } from '../../../analysis/diff/load-bearing.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import { commandLine, listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { diffObjects, type ObjectChange } from '../../../model/manifest/object-diff.js';
import { formatValue } from '../../../model/manifest/show.js';
import { isKept } from '../../../model/release/marks.js';
import type { RecordDraft } from '../../../sources/helm/record-draft.js';
import type { Planner } from './planner.js';

const OPENING = 'After this, helm rollback without a revision number will';
/** Stored runs have this one too. */
const FORMER_OPENING = 'After this, a bare helm rollback will';
const EFFECTS_SHOWN = 3;

/** One thing that a rollback does to the live objects, as a clause that follows "will". */
interface Effect {
  text: string;
  isHarmful?: boolean;
}

export function isAboutBareRollback(warning: string): boolean {
  return warning.startsWith(OPENING) || warning.startsWith(FORMER_OPENING);
}

/** Without a number, Helm goes back by one revision, whatever its status: to the one that is newest now. */
export async function describeBareRollback(planner: Planner, draft: RecordDraft): Promise<string> {
  const { number, status } = planner.release.newest;
  const revision = `${status === 'failed' ? 'failed ' : ''}revision ${number}`;
  const target = await attempt(readTarget(planner, number));
  if (target instanceof KedgeError) return `${OPENING} apply ${revision}. Kedge cannot tell what that changes.`;
  if (target.unserved) {
    const { ref } = target.unserved;
    return `${OPENING} fail and leave the release stuck in pending-rollback: ${revision} has ${planner.name(ref)} at ${ref.apiVersion}, which the cluster does not serve.`;
  }
  const changes = await diffObjects(await draft.objects(), target.objects, planner.release.namespace);
  const effects = changes
    .flatMap((change) => effectsOf(change, planner))
    .sort((a, b) => Number(b.isHarmful ?? false) - Number(a.isHarmful ?? false));
  const effect =
    effects.length === 0
      ? 'It has the same objects, so that undoes nothing.'
      : `In the cluster, that will ${listOf(
          effects.map(({ text }) => text),
          EFFECTS_SHOWN,
        )}.`;
  return [`${OPENING} apply ${revision}.`, effect, ...(await numberedRollback(planner, draft))].join(' ');
}

async function readTarget(
  planner: Planner,
  number: number,
): Promise<{ objects: ManifestObject[]; unserved?: ManifestObject }> {
  const objects = await (await planner.revision(number)).objects();
  const { discovery } = planner.cluster;
  const resources = await Promise.all(objects.map(({ ref }) => discovery.resource(ref.apiVersion, ref.kind)));
  return { objects, unserved: objects.find((_, index) => !resources[index]) };
}

function effectsOf({ change, before, after, fields }: ObjectChange, planner: Planner): Effect[] {
  const { ref, body } = (before ?? after)!;
  const name = planner.name(ref);
  if (change === 'added') return [{ text: `create ${name}` }];
  if (change === 'removed') return isKept(body) ? [] : [{ text: `delete ${name}`, isHarmful: true }];
  return fields.map((field) => {
    const place = `${name} ${formatPath(field.path)}`;
    const [now, then] = planner.masker.pair(ref.kind, field.path, field.before, field.after, body);
    if (then !== undefined) return { text: `set ${place} to ${formatValue(then)}` };
    const harm = harmOfDropping(ref, field.path, field.before ?? null);
    const lost = `remove ${place}${typeof now === 'object' ? '' : ` ${formatValue(now)}`}`;
    return { text: harm ? `${lost} (${harm.impact})` : lost, isHarmful: harm !== undefined };
  });
}

/** What people mean by a rollback. It is left out where it would leave the release stuck. */
async function numberedRollback(planner: Planner, { copies }: RecordDraft): Promise<string[]> {
  const { name, namespace, history } = planner.release;
  const earlier = history.findLast(
    ({ number, status }) => number < copies && ['superseded', 'deployed'].includes(status),
  );
  const target = earlier && (await attempt(readTarget(planner, earlier.number)));
  if (!target || target instanceof KedgeError || target.unserved) return [];
  return [
    `To go back to the deploy before revision ${copies}: ${commandLine(['helm', 'rollback', name, earlier.number, '-n', namespace])}`,
  ];
}
