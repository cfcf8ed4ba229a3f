import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { findContested, ownersBesidesHelm } from '../../../model/field-ownership/contested-fields.js';
import { dig, keysOfEither, same } from '../../../model/manifest/json.js';
import { groupOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import type { Deployer } from '../../../sources/helm/deployer.js';
import { errorsOfType, type HelmError, type HelmErrorOf, type NamedObject } from '../../../sources/helm/helm-error.js';
import { ONE_WAY } from '../../drift/upgrade-effect.js';
import type { Attempt, AttemptedObject } from './attempt.js';

export type ForceError = HelmErrorOf<'replace-failed' | 'force-with-server-side'>;

export function isForceError(error: HelmError): error is ForceError {
  return error.type === 'replace-failed' || error.type === 'force-with-server-side';
}

export function isNamed(ref: ObjectRef, { kind, name, group, namespace }: NamedObject, home: string): boolean {
  return (
    ref.kind === kind &&
    ref.name === name &&
    (group === undefined || group === groupOf(ref.apiVersion)) &&
    (namespace === undefined || namespace === (ref.namespace ?? home))
  );
}

export function spell({ kind, name }: NamedObject): string {
  return `${kind}/${name}`;
}

export function objectNamed({ objects, seen }: Attempt, named: NamedObject): AttemptedObject | undefined {
  return objects.find(({ ref }) => isNamed(ref, named, seen.release.namespace));
}

/** The attempt's errors. Where the server only says `spec`, the manifests tell which fields it refused. */
export function causesOf(attempt: Attempt): HelmError[] {
  return attempt.errors.map((error) => {
    if ((error.type !== 'replace-failed' && error.type !== 'immutable-field') || !error.fields.includes('spec'))
      return error;
    const { before, after } = objectNamed(attempt, error.object) ?? {};
    const fields = keysOfEither(dig(before, 'spec'), dig(after, 'spec'))
      .filter((key) => before && !same(dig(before, 'spec', key), dig(after, 'spec', key)))
      .map((key) => `spec.${key}`)
      // A claim's size is one-way too, but it may grow.
      .filter((field) => field !== 'spec.resources' && ONE_WAY[error.object.kind]?.test(field));
    return fields.length > 0 ? { forced: true, ...error, type: 'immutable-field', fields } : error;
  });
}

/** False once the object is gone or has been re-created to match, or if the manifest never asked for the change. */
export function stillBlocks(attempt: Attempt, { object, fields }: HelmErrorOf<'immutable-field'>): boolean {
  const found = objectNamed(attempt, object);
  if (!found || found.problem) return true;
  return found.outstanding.some((path) => fields.some((field) => path.startsWith(field) || field.startsWith(path)));
}

/** Whether the other manager holds a field at another value than the revision's. An unreadable object may. */
export function stillConflicts(attempt: Attempt, { object, manager }: HelmErrorOf<'apply-conflict'>): boolean {
  const { objects, revision, seen } = attempt;
  return objects
    .filter(({ ref }) => !object || isNamed(ref, object, seen.release.namespace))
    .some(({ live, after, shape, problem }) => {
      if (problem || !live || !after) return !!problem;
      const owners = ownersBesidesHelm(live, revision.ref.modifiedAt).filter(({ entry }) => entry.manager === manager);
      return findContested(after, live, shape, owners).some(({ conflicts }) => conflicts);
    });
}

export function explainForce(errors: readonly ForceError[]): string {
  const fields = unique(errorsOfType(errors, 'replace-failed').flatMap((error) => error.fields));
  if (fields.length === 0) return 'Helm 4 refuses force together with server-side apply, before it writes any object.';
  return `Force replaces each object whole, which clears the fields that the cluster filled in (${listOf(fields)}), and the server refuses that.`;
}

export function turnForceOff(deployer: Deployer | undefined): string {
  const where = {
    helm: 'drop --force (Helm 3) or --force-replace (Helm 4) from the upgrade',
    terraform: 'set force_update = false in the helm_release',
    flux: 'set spec.upgrade.force to false in the HelmRelease, in Git',
    argocd: 'take Replace=true out of its sync options, in Git',
    operator:
      'remove the helm.sdk.operatorframework.io/upgrade-force annotation from the owning resource, if it has it',
  };
  const how = deployer ? where[deployer.kind] : `${where.helm}, or in Terraform ${where.terraform}`;
  return `To fix this permanently, turn force off: ${how}.`;
}

export const DO_NOT_DELETE = 'Do not delete a Service or a claim to get past the error: it would lose its IPs or data.';
