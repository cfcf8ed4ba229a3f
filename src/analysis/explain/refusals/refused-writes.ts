import type { ManifestObject } from '../../../model/manifest/documents.js';
import { formatObject, objectIn } from '../../../model/manifest/object-ref.js';
import type { Masker } from '../../../model/masking/masker.js';
import { Shape } from '../../../model/schema/shape.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import type { HelmError } from '../../../sources/helm/helm-error.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { hasFailed, isRecordedIn } from '../../../sources/helm/recorded-error.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import type { Attempt } from '../failures/attempt.js';
import { causesOf, isNamed } from '../failures/failure-causes.js';
import type { Observation } from '../observation/observation.js';
import { explainRefusal } from './explain-refusal.js';
import type { Lookup } from './lookup.js';
import { parseRefusal } from './parse-refusal.js';
import type { Obstacle, Refusal, RefusedObject, RefusedWrite } from './refusal.js';

/** One error of a failed revision, and what is behind it. */
export interface Refused extends Obstacle {
  error: HelmError;
  /** The object whose write failed, if that can be told. */
  object: string | undefined;
}

/** Where a pasted error is looked into. */
export interface RefusalSite {
  lookup: Lookup;
  masker: Masker;
  now: Date;
  namespace?: string;
  name?: string;
  seen?: Observation;
}

/** Traces each error of a failed revision in which the server refused a write. */
export async function traceFailure(failure: Attempt, lookup: Lookup): Promise<Refused[]> {
  const { seen, failed, good, objects, undoneBy, deployer } = failure;
  const deploy = { ...deployOf(seen, failed, good, lookup), isRepairable: !undoneBy && !ownsRecord(deployer) };
  const traced = causesOf(failure).map(async (error) => {
    const refusal = mayBeRefusal(error) && parseRefusal(error.text, seen.masker);
    if (!refusal) return [];
    const sent = findSent(refusal, error, failed, objects, seen.release.namespace);
    const target = sent && refusedObject(sent, objects, good, seen);
    return [{ ...(await explainRefusal(refusal, { ...deploy, target })), error, object: target?.name }];
  });
  return (await Promise.all(traced)).flat();
}

/** For an error that the newest revision does not record. An earlier one may, which then tells what was sent. */
export async function tracePasted(error: HelmError, site: RefusalSite): Promise<Obstacle | undefined> {
  const { seen, lookup, masker, namespace, name, now } = site;
  const refusal = mayBeRefusal(error) && parseRefusal(error.text, masker);
  if (!refusal) return undefined;
  const failed = seen?.history.findLast(({ revision }) => hasFailed(revision) && isRecordedIn(revision, error));
  if (!seen || !failed) {
    const release = namespace && name ? { namespace, name } : undefined;
    const deploy = { namespace, release, source: 'that deploy', deployedAt: now.getTime(), masker, lookup };
    const { object } = refusal;
    const found = object && seen?.objects.find(({ ref }) => isNamed(ref, object, seen.release.namespace));
    const target = found && refusedObject(found.recorded, seen!.objects, undefined, seen!);
    return explainRefusal(refusal, { ...deploy, target: target && { ...target, wanted: undefined } });
  }
  const previous = seen.history.findLast(
    ({ revision }) => revision.number < failed.revision.number && !hasFailed(revision),
  );
  const sent = findSent(refusal, error, failed, [], seen.release.namespace);
  const target = sent && refusedObject(sent, seen.objects, previous, seen);
  return explainRefusal(refusal, { ...deployOf(seen, failed, previous, lookup), target });
}

/** What one of a release's revisions tells of its deploy. */
export function deployOf(
  { release, masker, deployer }: Observation,
  { revision }: ParsedRevision,
  previous: ParsedRevision | undefined,
  lookup: Lookup,
): RefusedWrite {
  return {
    namespace: release.namespace,
    release,
    source: `revision ${revision.number}`,
    revision,
    previous: previous?.revision,
    deployedAt: revision.ref.modifiedAt,
    byController: ownsRecord(deployer),
    masker,
    lookup,
  };
}

/** `sent` beside its live object, where that is among `lives`. */
export function refusedObject(
  sent: ManifestObject,
  lives: readonly LiveObject[],
  previous: ParsedRevision | undefined,
  { release: { namespace } }: Observation,
): RefusedObject {
  const found = lives.find(({ recorded }) => objectIn([recorded], sent.ref, namespace));
  const { ref = sent.ref, shape = Shape.unknown, live, problem } = found ?? {};
  return {
    ref,
    shape,
    live,
    isUnread: !found || !!problem,
    name: formatObject(
      ref,
      namespace,
      lives.map((each) => each.ref),
    ),
    wanted: sent.body,
    earlier: objectIn(previous?.objects ?? [], sent.ref, namespace)?.body,
    template: sent.template,
  };
}

function mayBeRefusal({ type }: HelmError): boolean {
  return type === 'immutable-field' || type === 'unrecognised';
}

/** When Helm 3 cannot create an object, it adds no name to the server's words. */
function findSent(
  { object }: Refusal,
  { text }: HelmError,
  { revision, objects }: ParsedRevision,
  lives: readonly LiveObject[],
  home: string,
): ManifestObject | undefined {
  const hookPath = /\bHook [a-z-]+ (\S+) failed/.exec(text)?.[1];
  const hooks = revision.hooks.filter(({ path }) => path === hookPath);
  const isHook = ({ ref }: ManifestObject): boolean =>
    hooks.some(({ kind, name }) => kind === ref.kind && name === ref.name);
  const pool = hookPath
    ? revision
        .hookObjects()
        .filter(isHook)
        .map((each) => ({ ...each, template: hookPath }))
    : objects;
  if (object) return pool.findLast(({ ref }) => isNamed(ref, object, home));
  const [, plural, name] =
    /\b([a-z]+)(?:\.[a-z\d.-]+)? (?:"([^"]+)" )?(?:is forbidden|already exists)/.exec(text) ?? [];
  const isUncreated = ({ ref }: ManifestObject): boolean =>
    lives.some(({ recorded, live, problem }) => !live && !problem && objectIn([recorded], ref, home));
  const fitting = pool
    .filter(({ ref }) => !plural || plural.startsWith(ref.kind.toLowerCase().slice(0, -1)))
    .filter((each) => (name ? each.ref.name === name : hookPath || isUncreated(each)));
  return fitting.length === 1 ? fitting[0] : undefined;
}
