import type { Conclusion } from '../../model/finding/finding.js';
import { identityOf } from '../../model/manifest/object-ref.js';
import { ScopeReader } from '../../platform/kube/scope-reader.js';
import { harmfulUpgradeCodes } from '../explain/harm/damage.js';
import { type DroppedByUpgrade, findHarm, objectsToRead } from '../explain/harm/find-harm.js';
import { readNeighbours } from '../explain/harm/surroundings.js';
import { nextUpgrade } from '../explain/harm/upgrade.js';
import type { Deploy } from './deploy.js';
import { fieldsDroppedFrom } from './dropped.js';

export const harmCodes: Record<string, string> = {
  'values-lost': "The new manifest has the chart's defaults where values were supplied before.",
  'secret-regenerated': 'The upgrade gives a password, key or CA a new random value.',
  'data-left-behind': harmfulUpgradeCodes['data-left-behind'],
  'replicas-fell': "The upgrade lowers a workload's replicas to a default.",
};

/** What the upgrade would harm although it succeeds. */
export async function predictHarm(deploy: Deploy): Promise<Conclusion[]> {
  const { seen, cluster, optional, release, targets, leaving } = deploy;
  if (!seen?.candidate) return [];
  const upgrade = nextUpgrade(seen, seen.candidate);
  const reader = new ScopeReader({ cluster, namespace: release.namespace, single: true });
  const neighbours = await readNeighbours(objectsToRead(upgrade), release.namespace, { reader, optional });
  const departed = new Map(
    leaving.map(({ recorded, live }) => [identityOf(recorded.ref, release.namespace), live ?? null]),
  );
  const dropped = (): DroppedByUpgrade[] => targets.flatMap((target) => fieldsDroppedFrom(target, deploy));
  // Pipelines know a predicted deletion by this code.
  const renamed = <Item extends { code: string }>(item: Item): Item =>
    item.code === 'object-deleted' ? { ...item, code: 'field-dropped' } : item;
  return findHarm(upgrade, { departed, ...neighbours }, dropped).map((each) => ({
    ...renamed(each),
    explains: each.explains?.map(renamed),
  }));
}
