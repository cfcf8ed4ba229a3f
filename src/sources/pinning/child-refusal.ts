import { type KedgeError, refusal } from '../../base/errors.js';
import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import { releaseOf } from '../../model/release/marks.js';
import { appliedBy, helmCharts, isOfKind } from '../flux/links.js';
import { resourceOwnersOf } from '../helm/deployer.js';

/** Why this object is not the place for a pin: something else writes it from a version that is set elsewhere. */
export function childRefusal(object: JsonObject): KedgeError | undefined {
  const link = linkTo(object);
  const refuse = (owner: string, instead: string): KedgeError =>
    refusal(`${formatLink(link)} is managed by ${owner}, which would overwrite the change.`, instead);

  const controller = listAt(object, 'metadata', 'ownerReferences').find(
    (reference) => (reference as JsonObject).controller === true,
  );
  const [named] = resourceOwnersOf(object, link.namespace);
  const owner = controller ? { ...link, kind: textAt(controller, 'kind')!, name: textAt(controller, 'name')! } : named;
  if (owner) return refuse(formatLink(owner), `Pin the version on ${formatLink(owner)}.`);

  const release = releaseOf(object);
  const isHelmControllers = managersOf(object).some(({ manager }) => manager === 'helm-controller');
  if (isOfKind(object, helmCharts) && isHelmControllers && !release)
    return refuse('the HelmRelease that it is named after', 'Pin the version on that HelmRelease.');

  // A chart may well declare a custom resource that holds another chart's version. A built-in object never does.
  const isBuiltIn = !link.group.includes('.') || link.group.endsWith('.k8s.io');
  if (!release || !isBuiltIn) return undefined;
  const parent = appliedBy(object);
  return parent
    ? refuse(formatLink(parent), `Pin the version on ${formatLink(parent)}.`)
    : refuse(`the Helm release ${release.namespace}/${release.name}`, 'Deploy that release with --version.');
}
