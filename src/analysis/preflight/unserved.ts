import { groupBy } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { textAt } from '../../model/manifest/json.js';
import { formatObject, groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { isBuiltInGroup } from '../../sources/helm/api-migration.js';
import { describeUnserved } from '../explain/diagnoses/removed-api.js';
import type { Deploy } from './deploy.js';

/** The types in the new manifest and its hooks that the cluster does not serve. The record's are a finding of `explain`. */
export function findUnserved({ release, seen, targets, hooks }: Deploy): Conclusion[] {
  if (seen && !seen.candidate) return [];
  const isDefinedHere = ({ apiVersion, kind }: ObjectRef): boolean =>
    targets.some(
      ({ sent }) =>
        textAt(sent, 'spec', 'group') === groupOf(apiVersion) && textAt(sent, 'spec', 'names', 'kind') === kind,
    );
  // A hook that runs afterwards can use a kind that the manifest defines.
  const objects = [...targets, ...hooks.filter(({ hook, ref }) => hook === 'pre' || !isDefinedHere(ref))];
  const types = groupBy(
    objects.filter(({ unserved }) => unserved),
    ({ ref }) => `${ref.apiVersion}/${ref.kind}`,
  );
  return [...types.values()].map((group) => {
    const [{ ref, unserved }] = group;
    const names = group.map((object) => formatObject(object.ref, release.namespace));
    const type = { ...ref, successor: unserved!.successor?.apiVersion };
    const conclusion = describeUnserved(type, [`It is used by ${listOf(names)}.`]);
    if (seen || type.successor || isBuiltInGroup(ref.apiVersion) || isDefinedHere(ref)) return conclusion;
    const summary = `The install fails unless the chart's crds folder defines ${ref.kind} at ${ref.apiVersion}.`;
    return { ...conclusion, severity: 'info', summary };
  });
}
