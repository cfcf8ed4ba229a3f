import { dig, type JsonObject, textAt } from '../../model/manifest/json.js';
import { linkTo } from '../../model/manifest/link.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import { fluxIgnoreReason } from './drift-rules.js';
import { failureOf, isSuspended } from './status.js';

export const SUSPEND = ['spec', 'suspend'] as const;

export function targetNamespaceOf(helmRelease: JsonObject): string {
  return textAt(helmRelease, 'spec', 'targetNamespace') || linkTo(helmRelease).namespace;
}

/** A HelmRelease, or the Kustomization that applies one. */
export function fluxReconciler(object: JsonObject): Reconciler {
  const isHelmRelease = object.kind === 'HelmRelease';
  const corrects = !isHelmRelease || textAt(object, 'spec', 'driftDetection', 'mode') === 'enabled';
  const when = failureOf(object)
    ? `once its ${linkTo(object).kind} is ready again`
    : `within ${textAt(object, 'spec', 'interval')?.replace(/(?<=[hm])(0m)?0s$/, '')}`;
  return {
    tool: 'Flux',
    object,
    deploy: isHelmRelease ? 'upgrade' : 'apply',
    pausedBy: isSuspended(object) ? SUSPEND : undefined,
    selfHeal: corrects ? when : undefined,
    ignores: (field) => (isHelmRelease ? fluxIgnoreReason(object, field) : undefined),
  };
}

/** How Flux's next upgrade differs from a plain `helm upgrade`. Whatever is set here, it forces conflicts. */
export interface UpgradeSettings {
  /** Undefined means as the newest revision did. */
  serverSide: boolean | undefined;
  /** It counts only for a client-side upgrade. */
  force: boolean;
  takesOwnership: boolean;
}

export function upgradeSettingsOf(helmRelease: JsonObject | undefined): UpgradeSettings {
  const setting = (key: string): unknown => dig(helmRelease, 'spec', 'upgrade', key);
  const method = setting('serverSideApply');
  return {
    serverSide: method === 'enabled' || method === 'disabled' ? method === 'enabled' : undefined,
    force: setting('force') === true,
    takesOwnership: setting('disableTakeOwnership') !== true,
  };
}
