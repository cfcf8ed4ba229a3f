import { unique } from '../../base/collections.js';
import { pathOfFieldKey } from '../../model/field-ownership/contested-fields.js';
import { type ManagerEntry, managersAt } from '../../model/field-ownership/managed-fields.js';
import { helmEntries, isController, isHelmProgram, isInteractiveTool } from '../../model/field-ownership/managers.js';
import {
  type FieldKey,
  INTERIM_MANAGER,
  keysOf,
  type OwnedFields,
  ownedFieldsOf,
} from '../../model/field-ownership/ownership-change.js';
import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { type JsonObject, same, textAt } from '../../model/manifest/json.js';
import { formatObject, refOf } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { formatValue } from '../../model/manifest/show.js';
import type { Masker } from '../../model/masking/masker.js';
import { markAt } from '../../model/release/marks.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { IgnoreRule } from '../../platform/config/schema.js';
import { stampReason } from '../drift/controllers.js';
import { ignoreReason } from '../drift/ignore-rules.js';
import { type EventFacts, overlapsWindow, type TimeWindow, type UndatedChange } from './event.js';
import { shortPath } from './revision-changes.js';

export interface EditedObject {
  live: JsonObject;
  /** What was deployed, where that is known. */
  recorded?: JsonObject;
}

export interface EditContext {
  release: ReleaseOutline;
  masker: Masker;
  window: TimeWindow;
  ignore: readonly IgnoreRule[];
  now: Date;
}

export interface Edits {
  events: EventFacts[];
  undated: Pick<UndatedChange, 'object' | 'summary'>[];
}

/** They deploy what Git holds, or keep its state. The last is the API server's name for whoever came before an apply. */
const NO_EDITOR = /^(argocd-(application-|applicationset-)?controller|kustomize-controller|before-first-apply)$/;
const RESTART = /^kubectl\.kubernetes\.io\/restartedAt$|^cattle\.io\/timestamp$/;
const REPLICAS = ['spec', 'replicas'];
const MOST_FIELDS = 20;

export function isKedgeManager(manager: string | undefined): boolean {
  return manager === 'kedge' || manager === INTERIM_MANAGER;
}

/** Neither Helm, nor a controller, nor a report of status. */
export function isEditor({ manager, subresource }: ManagerEntry, live: JsonObject): boolean {
  if ((subresource && subresource !== 'scale') || isHelmProgram(manager) || NO_EDITOR.test(manager)) return false;
  return !isController(manager, live);
}

/** What each editor of the object owns. It needs only the object's metadata. */
export function editorsOf(live: JsonObject, release: ReleaseOutline): OwnedFields[] {
  const helm = helmEntries(live, release.newest.modifiedAt).map(({ manager }) => manager);
  return ownedFieldsOf(live).filter(({ entry }) => isEditor(entry, live) && !helm.includes(entry.manager));
}

/** One for each tool. It owns all that it ever set and nobody has set since, and has only the time of its last write. */
export function editEvents(object: EditedObject, context: EditContext): Edits {
  const { live } = object;
  const name = formatObject(refOf(live), context.release.namespace);
  const edits: Edits = { events: [], undated: [] };
  for (const { entry, members } of editorsOf(live, context.release)) {
    const at = Date.parse(entry.time ?? '');
    if (entry.time && !overlapsWindow(context.window, at)) continue;
    const paths = editedPaths(members, entry, object, context);
    if (paths.length === 0) continue;
    const tool = context.masker.typed(entry.manager);
    const by = isKedgeManager(entry.manager) ? 'by Kedge' : `with ${tool}`;
    const isRestart = paths.every((path) => RESTART.test(lastKey(path)));
    const verb = entry.subresource ? 'scaled' : isCreator(entry, live) ? 'created' : isRestart ? 'restarted' : 'edited';
    const fields = verb === 'created' || verb === 'restarted' ? [] : differingFirst(paths, object);
    const details = fields.slice(0, MOST_FIELDS).map((path) => describeField(path, object, context.masker));
    const title = `${name} ${verb} ${by}`;
    // The scale subresource records no time.
    if (!entry.time) edits.undated.push({ object: name, summary: `${[title, ...details.slice(0, 1)].join(': ')}.` });
    else {
      const more = fields.length > MOST_FIELDS && { moreDetails: fields.length - MOST_FIELDS };
      edits.events.push({ at, type: 'edit', title, details, ...more, object: name, tool });
    }
  }
  const deployed = object.recorded && getField(object.recorded, REPLICAS);
  if (lacksOwnerOfReplicas(live) && getField(live, REPLICAS) === 0 && deployed !== 0) {
    const was = typeof deployed === 'number' ? `, deployed as ${deployed}` : '';
    edits.undated.push({
      object: name,
      summary: `${name} scaled with an unrecorded tool: spec.replicas is now 0${was}.`,
    });
  }
  return edits;
}

/** Scaling to 0 leaves no entry at all: it only takes the field from its owner. This needs only the metadata. */
export function lacksOwnerOfReplicas(live: JsonObject): boolean {
  return ['Deployment', 'StatefulSet'].includes(refOf(live).kind) && managersAt(live, REPLICAS).length === 0;
}

/** An edit can fall in the second of the creation too, so only tools that create count. */
function isCreator({ manager, time }: ManagerEntry, live: JsonObject): boolean {
  return time === textAt(live, 'metadata', 'creationTimestamp') && /^kubectl-(create|client-side-apply)$/.test(manager);
}

function editedPaths(
  members: string[],
  { manager }: ManagerEntry,
  { live }: EditedObject,
  context: EditContext,
): Path[] {
  const { release, ignore, now } = context;
  // A rule that names a program says that its writes are routine. No rule hides what a person did.
  const rules = isInteractiveTool(manager) ? [] : ignore.filter((rule) => rule.manager !== undefined);
  const isBookkeeping = (path: Path): boolean =>
    stampReason(path) !== undefined && !RESTART.test(lastKey(path)) && !lastKey(path).startsWith('reconcile.');
  return innermostPaths(members, live)
    .filter((path) => path[0] !== 'status' && !isBookkeeping(path))
    .filter((path) => markAt(path, release) === undefined || markAt(path, release) !== getField(live, path))
    .filter((path) => !ignoreReason(rules, { release, object: refOf(live), path, manager, bodies: [live] }, now));
}

/** A map, a list or an item is owned beside what is in it, and so is an item's key. */
function innermostPaths(members: readonly FieldKey[], live: JsonObject): Path[] {
  const isItemKey = (keys: string[]): boolean =>
    !!keys.at(-2)?.startsWith('k:') && keys.at(-2)!.includes(`${JSON.stringify(keys.at(-1)!.slice(2))}:`);
  // A set of plain values counts as one field.
  const all = unique(members.map((member) => JSON.stringify(keysOf(member).filter((key) => !key.startsWith('v:')))))
    .map(keysOf)
    .filter((keys) => !isItemKey(keys));
  const outer = new Set(all.flatMap((keys) => keys.map((_, depth) => JSON.stringify(keys.slice(0, depth)))));
  return all
    .filter((keys) => !outer.has(JSON.stringify(keys)))
    .map((keys) => pathOfFieldKey(keys, live))
    .filter((path) => path !== undefined);
}

/** A tool that writes a whole object owns much that it did not change. */
function differingFirst(paths: Path[], { live, recorded }: EditedObject): Path[] {
  const stored = recorded && withStoredData(recorded);
  const differing = paths.filter((path) => !stored || !same(getField(stored, path), getField(live, path)));
  const isRecorded = (path: Path): number => Number(getField(stored, path) !== undefined);
  return differing.length > 0 ? differing.sort((a, b) => isRecorded(b) - isRecorded(a)) : paths;
}

function describeField(path: Path, { live, recorded }: EditedObject, masker: Masker): string {
  const [deployed, value] = [recorded && getField(withStoredData(recorded), path), getField(live, path)];
  const [before, after] = masker
    .pair(refOf(live).kind, path, deployed, value, live)
    .map((side) => formatValue(side, 80));
  const field = shortPath(path, masker);
  if (!recorded || same(deployed, value)) return `${field} is now ${after}`;
  if (deployed === undefined) return `${field} is now ${after}, which is not in what was deployed`;
  return before === after
    ? `${field} differs from what was deployed`
    : `${field} is now ${after}, deployed as ${before}`;
}
