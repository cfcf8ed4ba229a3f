import { matchesGlob } from '../../base/collections.js';
import { isSelector, parsePath, type Path, type Segment } from '../../model/manifest/field-path.js';
import { covers } from '../../model/manifest/fields.js';
import type { Value } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { matchesAddress } from '../../model/release/address.js';
import type { ReleaseIdentity } from '../../model/release/outline.js';
import type { IgnoreRule } from '../../platform/config/schema.js';

export interface IgnoreSubject {
  release: ReleaseIdentity;
  object: ObjectRef;
  path: Path | null;
  manager: string | null;
  /** The object's sides, so that a rule may pick list items in any way. */
  bodies: Value[];
}

/** The reason of the first rule in force that matches. */
export function ignoreReason(
  rules: readonly IgnoreRule[],
  subject: IgnoreSubject,
  now: Date = new Date(),
): string | undefined {
  const { release, object, path, manager, bodies } = subject;
  const today = now.toISOString().slice(0, 10);
  const fits = (pattern: string | undefined, actual: string | null | undefined): boolean =>
    pattern === undefined || (typeof actual === 'string' && matchesGlob(pattern, actual));
  const address = { ...release, cluster: release.clusterName };
  const rule = rules.find(
    (candidate) =>
      (candidate.until ?? today) >= today &&
      fits(candidate.cluster, address.cluster) &&
      [release.namespace, release.storageNamespace, object.namespace].some((each) => fits(candidate.namespace, each)) &&
      (candidate.release === undefined || matchesAddress(candidate.release, address)) &&
      fits(candidate.kind?.toLowerCase(), object.kind.toLowerCase()) &&
      fits(candidate.name, object.name) &&
      fits(candidate.manager, manager) &&
      (candidate.field === undefined || (path !== null && matchesField(parsePath(candidate.field), path, bodies))),
  );
  return rule && `ignore rule: ${rule.reason}${rule.until ? ` (until ${rule.until})` : ''}`;
}

function matchesField(pattern: Path, path: Path, bodies: Value[]): boolean {
  const wildcardFits = (wanted: Segment, actual: Segment | undefined): boolean => {
    if (actual === undefined || typeof wanted === 'number') return false;
    if (typeof wanted === 'string')
      return wanted === '*' || (typeof actual === 'string' && matchesGlob(wanted, actual));
    return isSelector(actual) && Object.entries(wanted).every(([key, value]) => matchesGlob(value, actual[key] ?? ''));
  };
  const filled = pattern.map((segment, depth) => (wildcardFits(segment, path[depth]) ? path[depth]! : segment));
  return covers(filled, path, ...bodies);
}
