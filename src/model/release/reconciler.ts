import type { Path } from '../manifest/field-path.js';
import type { JsonObject, Value } from '../manifest/json.js';
import { formatLink, linkTo } from '../manifest/link.js';
import type { ObjectRef } from '../manifest/object-ref.js';

/** One field of a live object, and who wrote it. */
export interface EditedField {
  object: ObjectRef;
  path: Path;
  manager: string | null;
  /** The object's sides, so that a rule may pick list items in any way. */
  bodies: Value[];
}

/** A resource through which Flux or Argo CD keeps objects as Git has them. */
export interface Reconciler {
  tool: 'Flux' | 'Argo CD';
  /** A HelmRelease or an Application. As a parent of one, also a Kustomization or an ApplicationSet. */
  object: JsonObject;
  /** What it calls a deploy. */
  deploy: 'upgrade' | 'sync' | 'apply';
  /** The field that holds it back, if one does. */
  pausedBy: Path | undefined;
  /** When it undoes a live edit by itself unless it is paused, such as "within 10m". Undefined if it does not. */
  selfHeal: string | undefined;
  /** The rule by which it overlooks this edit. */
  ignores(field: EditedField): string | undefined;
}

export function nameReconciler({ object }: Reconciler): string {
  return formatLink(linkTo(object));
}

/** What becomes of a live edit to a field that the reconciler sets. */
export function describeTakeBack({ tool, deploy, pausedBy, selfHeal }: Reconciler, verb: string): string {
  if (pausedBy) {
    const then = selfHeal ? `${tool} will ${verb}` : `its next ${deploy} will ${verb}`;
    return `${tool} is paused, so this stays for now. Once it is unpaused, ${then}.`;
  }
  return selfHeal
    ? `${tool} will ${verb} by itself, ${selfHeal}.`
    : `This stays until ${tool}'s next ${deploy}, which will ${verb} without a warning.`;
}
