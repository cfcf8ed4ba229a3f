import { remember } from '../../../base/collections.js';
import { DAY_MS } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { isRollbackOrUndo } from '../../../sources/helm/operation.js';
import type { ParsedRevision, Revision } from '../../../sources/helm/revision.js';
import { chartDifferences } from '../../../sources/values/chart-changes.js';
import { describeWhen, type Step, stepsTo } from '../history/steps.js';
import type { Observation } from '../observation/observation.js';

/** After this long, a release that nobody has put right is taken to be as its owners want it. */
export const RECENT_MS = 14 * DAY_MS;

/** One upgrade that took effect, or the next one. Nothing in it is masked. */
export interface Upgrade {
  seen: Observation;
  before: ParsedRevision;
  /** Undefined for the next upgrade, of which only the manifest is known. */
  step: Step | undefined;
  /** What it rendered. */
  objects: readonly ManifestObject[];
  /** The revisions that took effect before it, oldest first. The last is `before`. */
  earlier: ParsedRevision[];
  /** The revisions that took effect from it on, oldest first. The first is its own. */
  since: ParsedRevision[];
  /** When it began, in milliseconds. Infinity for the next upgrade. */
  at: number;
}

/** A verb in the past and the present tense, and its object. */
export type Deed = readonly [past: string, present: string, object: string];

/** The upgrades that led to the deployed revision, oldest first. Going back, or a repair by Kedge, is none. */
export function pastUpgrades(seen: Observation): Upgrade[] {
  if (!seen.baseline || seen.baseline.status === 'failed' || seen.release.newest.status.startsWith('uninstall'))
    return [];
  const all = stepsTo(seen.baseline.number, seen.history);
  // An uninstall ends what came before it.
  const install = all.findLastIndex(({ after }) => after.revision.description === 'Install complete');
  const steps = all.slice(Math.max(0, install));
  const revisions = steps.map(({ after }) => after);
  return steps.flatMap((step, index): Upgrade[] => {
    const { before, after } = step;
    const { runbook, deployedAt, manifest } = after.revision;
    if (!before || index === 0 || manifest === before.revision.manifest) return [];
    if (isRollbackOrUndo(after.revision) || (runbook && runbook !== 'finish-upgrade')) return [];
    const at = new Date(deployedAt ?? after.revision.ref.modifiedAt).getTime();
    const [earlier, since] = [revisions.slice(0, index), revisions.slice(index)];
    return [{ seen, before, step, objects: after.objects, earlier, since, at }];
  });
}

/** The upgrade from the deployed revision to `objects`. */
export function nextUpgrade(seen: Observation, objects: readonly ManifestObject[]): Upgrade {
  const earlier = stepsTo(seen.baseline!.number, seen.history).map(({ after }) => after);
  return { seen, before: earlier.at(-1)!, step: undefined, objects, earlier, since: [], at: Infinity };
}

export function isRecent({ seen, at }: Upgrade, withinMs: number = RECENT_MS): boolean {
  return seen.now.getTime() - at < withinMs;
}

/** The revision that it wrote. */
export function revisionOf({ step }: Upgrade): Revision | undefined {
  return step?.after.revision;
}

/** The manifest that the release has now, or will have. */
export function latestObjects({ since, objects }: Upgrade): readonly ManifestObject[] {
  return since.at(-1)?.objects ?? objects;
}

/** False for the next upgrade, whose chart is not known. */
export function keepsChart(upgrade: Upgrade): boolean {
  const [before, after] = [upgrade.before.revision, revisionOf(upgrade)];
  return after?.chart.version === before.chart.version && chartDifferences(before, after).length === 0;
}

const indexes = new WeakMap<readonly ManifestObject[], Map<string, ManifestObject>>();

/** The same object in another manifest of the release. */
export function counterpart(
  { seen }: Upgrade,
  objects: readonly ManifestObject[],
  ref: ObjectRef,
): ManifestObject | undefined {
  const home = seen.release.namespace;
  const index = remember(indexes, objects, () => new Map(objects.map((each) => [identityOf(each.ref, home), each])));
  return index.get(identityOf(ref, home));
}

export function departures(upgrade: Upgrade): ManifestObject[] {
  return upgrade.before.objects.filter(({ ref }) => !counterpart(upgrade, upgrade.objects, ref));
}

export function arrivals(upgrade: Upgrade): ManifestObject[] {
  return upgrade.objects.filter(({ ref }) => !counterpart(upgrade, upgrade.before.objects, ref));
}

/** The new object that the same template renders in the place of one that left. */
export function renamedTo(upgrade: Upgrade, { ref, template }: ManifestObject): ManifestObject | undefined {
  const isAlike = (each: ManifestObject): boolean => each.ref.kind === ref.kind && each.template === template;
  const place = departures(upgrade)
    .filter(isAlike)
    .findIndex((each) => each.ref === ref);
  return arrivals(upgrade).filter(isAlike)[place];
}

/** What the cluster holds for an object of the deployed revision. */
export function liveBody({ seen }: Upgrade, ref: ObjectRef): JsonObject | undefined {
  const identity = identityOf(ref, seen.release.namespace);
  return seen.objects.find(({ recorded }) => identityOf(recorded.ref, seen.release.namespace) === identity)?.live;
}

/** "Revision 4" or "The upgrade", to start a sentence. */
export function nameUpgrade({ step }: Upgrade): string {
  if (!step) return 'The upgrade';
  return step.certain ? `Revision ${step.after.revision.number}` : `An upgrade ${describeWhen(step)}`;
}

/** "deleted Ingress/web", or "deletes Ingress/web" for the next upgrade. */
export function describeDeed({ step }: Upgrade, [past, present, object]: Deed): string {
  return `${step ? past : present} ${object}`;
}
