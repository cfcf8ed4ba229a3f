import { lastKey } from '../../model/manifest/field-path.js';
import { dig, isObject, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { linkTo } from '../../model/manifest/link.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import { argoCdIgnoreReason } from './ignore-differences.js';
import { failedSyncOf, hasNewCommit } from './syncs.js';

export const applications = { group: 'argoproj.io', kind: 'Application' } as const;
export const applicationSets = { group: 'argoproj.io', kind: 'ApplicationSet' } as const;

export const AUTOMATED = ['spec', 'syncPolicy', 'automated'] as const;
export const AUTOMATED_ENABLED = [...AUTOMATED, 'enabled'] as const;
/** Argo CD removes it once it has compared the Application again. */
export const REFRESH = ['metadata', 'annotations', 'argocd.argoproj.io/refresh'] as const;
/** Before version 3.1 there is no `enabled`, so a pause takes `automated` away, and keeps it here. */
export const PAUSED_POLICY = ['metadata', 'annotations', 'kedge/paused-sync-policy'] as const;

/** One that names no namespace, such as a parent of Applications, goes by its own. */
export function destinationNamespaceOf(application: JsonObject): string {
  return textAt(application, 'spec', 'destination', 'namespace') || linkTo(application).namespace;
}

/** Its automated sync policy, also while that is paused. Undefined when it syncs only on request. */
export function automationOf(application: JsonObject): JsonObject | undefined {
  const automated = dig(application, ...AUTOMATED);
  if (isObject(automated)) return automated;
  try {
    const kept: unknown = JSON.parse(textAt(application, ...PAUSED_POLICY) ?? '');
    return isObject(kept) ? kept : undefined;
  } catch {
    return undefined;
  }
}

export function applicationReconciler(object: JsonObject): Reconciler {
  const automation = automationOf(object);
  // It syncs each commit once, as soon as anything differs from it, and never tries one again that has failed.
  const heals = automation && (automation.selfHeal === true || hasNewCommit(object));
  const isTakenAway = automation && !dig(object, ...AUTOMATED);
  return {
    tool: 'Argo CD',
    object,
    deploy: 'sync',
    pausedBy: isTakenAway ? PAUSED_POLICY : automation?.enabled === false ? AUTOMATED_ENABLED : undefined,
    selfHeal: heals && !failedSyncOf(object) ? 'usually within seconds' : undefined,
    ignores: (field) => argoCdIgnoreReason(listAt(object, 'spec', 'ignoreDifferences'), field),
  };
}

/** It writes the whole spec of each Application that it makes, whenever that changes. */
export function applicationSetReconciler(object: JsonObject): Reconciler {
  const policy = textAt(object, 'spec', 'syncPolicy', 'applicationsSync');
  const rules = listAt(object, 'spec', 'ignoreApplicationDifferences')
    .filter(isObject)
    .map((rule) => ({ ...rule, ...applications }));
  const preserved = listAt(object, 'spec', 'preservedFields', 'annotations');
  return {
    tool: 'Argo CD',
    object,
    deploy: 'apply',
    pausedBy: undefined,
    selfHeal: /^create-(only|delete)$/.test(policy ?? '')
      ? `unless Argo CD honours its policy ${policy}`
      : 'within seconds',
    ignores(field) {
      const isPreserved = field.path[1] === 'annotations' && preserved.includes(lastKey(field.path));
      return isPreserved ? 'preservedFields names it' : argoCdIgnoreReason(rules, field);
    },
  };
}

/** Argo CD's verdict on one object. */
export interface TrackedResource {
  ref: ObjectRef;
  /** `Unknown` while Argo CD cannot render the source. */
  verdict: string;
  /** Git no longer has it. */
  awaitsPruning: boolean;
}

export function refOfResource(entry: JsonObject): ObjectRef {
  const [group, version, kind = '', name = '', namespace] = ['group', 'version', 'kind', 'name', 'namespace'].map(
    (key) => textAt(entry, key) || undefined,
  );
  return { apiVersion: [group, version].filter(Boolean).join('/'), kind, name, namespace };
}

/** Without its hooks, which are no part of what it keeps in sync. */
export function trackedResources(application: JsonObject): TrackedResource[] {
  return listAt(application, 'status', 'resources')
    .filter(isObject)
    .filter(({ hook }) => hook !== true)
    .map((entry) => {
      const verdict = textAt(entry, 'status') ?? 'Unknown';
      // While nothing renders, Argo CD marks every object so.
      const awaitsPruning = entry.requiresPruning === true && verdict === 'OutOfSync';
      return { ref: refOfResource(entry), verdict, awaitsPruning };
    });
}

/** What keeps Argo CD from comparing or syncing at all. The messages are not masked. */
export function errorConditions(application: JsonObject): { type: string; message: string }[] {
  return listAt(application, 'status', 'conditions')
    .map((condition) => ({ type: textAt(condition, 'type') ?? '', message: textAt(condition, 'message') ?? '' }))
    .filter(({ type }) => type.endsWith('Error') && !(type === 'SyncError' && failedSyncOf(application)));
}
