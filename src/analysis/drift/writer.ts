import { type ManagerEntry, managersOf } from '../../model/field-ownership/managed-fields.js';
import { helmEntries } from '../../model/field-ownership/managers.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { ARGOCD_MANAGER } from '../../model/release/tracking.js';
import { upgradeSettingsOf } from '../../sources/flux/helm-release.js';
import type { Deployer } from '../../sources/helm/deployer.js';
import { helmReleaseOf } from '../../sources/releases/reconcilers.js';

/** How a release's next deploy writes its objects. */
export interface ObjectWriter {
  /** `kubectl-apply` differs from Helm's client-side patch in that it heeds the live state of custom resources too. */
  method: 'ssa' | 'csa' | 'kubectl-apply';
  forcesConflicts: boolean;
  /** Its own entries in an object's managedFields. */
  entriesIn(live: JsonObject): ManagerEntry[];
}

/** `recordedMethod` is that of the release's Helm record. */
export function writerFor(
  release: ReleaseOutline,
  deployer: Deployer | undefined,
  recordedMethod: 'ssa' | 'csa' = 'csa',
): ObjectWriter {
  if (deployer?.kind === 'argocd') {
    // Where it took over from Helm, Helm still owns what the server filled in.
    const entriesIn = (live: JsonObject): ManagerEntry[] => [
      ...managersOf(live).filter(({ manager }) => manager === ARGOCD_MANAGER),
      ...helmEntries(live, -Infinity),
    ];
    return { method: 'kubectl-apply', forcesConflicts: true, entriesIn };
  }
  // Flux finds and corrects drift by a server-side apply, however it upgrades.
  const serverSide = !!release.reconciler?.selfHeal || upgradeSettingsOf(helmReleaseOf(release)).serverSide;
  return {
    method: (serverSide ?? recordedMethod === 'ssa') ? 'ssa' : 'csa',
    forcesConflicts: deployer?.kind === 'flux',
    entriesIn: (live) => helmEntries(live, release.newest.modifiedAt),
  };
}

/** Whether the next deploy adopts an existing object whatever its marks say. */
export function takesOwnership(release: ReleaseOutline, { kind }: Deployer): boolean {
  return kind === 'flux' && upgradeSettingsOf(helmReleaseOf(release)).takesOwnership;
}
