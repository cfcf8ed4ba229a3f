import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import { releaseOf } from '../../model/release/marks.js';
import { appliedBy } from '../flux/links.js';

/** Who declares this resource and so takes a live change back, and where to make `change` last. Undefined if nobody shows. */
export function describeLastingChange(object: JsonObject, change: string): string | undefined {
  const name = formatLink({ ...linkTo(object), namespace: '' });
  const [parent, release] = [appliedBy(object), releaseOf(object)];
  const managers = managersOf(object).map(({ manager }) => manager);
  const advise = (who: string, where: string): string =>
    `${who} and will undo a live change. Make the change ${where} too: ${change}`;
  if (parent?.kind === 'Kustomization') return advise(`Flux applies ${name} through ${formatLink(parent)}`, 'in Git');
  if (parent) return advise(`Flux renders ${name} through ${formatLink(parent)}`, 'to its values or chart in Git');
  if (managers.some((manager) => /^terraform/i.test(manager)))
    return advise(`Terraform applies ${name}`, 'in its configuration in Git');
  if (release)
    return advise(
      `The Helm release ${release.namespace}/${release.name} renders ${name}`,
      'to its values or chart in Git',
    );
  const isArgos =
    textAt(object, 'metadata', 'annotations', 'argocd.argoproj.io/tracking-id') !== undefined ||
    managers.some((manager) => manager.startsWith('argocd'));
  return isArgos ? advise(`Argo CD applies ${name}`, 'in Git') : undefined;
}
