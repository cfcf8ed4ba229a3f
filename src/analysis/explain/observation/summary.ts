import { detached } from '../../../base/collections.js';
import { Masker, type Reader } from '../../../model/masking/masker.js';
import type { ReleaseOutline } from '../../../model/release/outline.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import type { Observation, ReleaseSummary } from './observation.js';

/** Holds on to no manifest and no live object. */
export async function summarise<State extends ReleaseOutline>(
  { release, deployer, baseline, config, masker, objects }: Observation<State>,
  reader: Reader,
): Promise<ReleaseSummary<State>> {
  const isExpectedOf = config.expect.some((entry) => 'object' in entry);
  // Learning secrets takes time. Later diagnoses quote only controllers' resources and objects named under `expect:`.
  const needsSecrets = isExpectedOf || ownsRecord(deployer);
  const refs = isExpectedOf ? objects.map(({ ref }) => ({ ref })) : [];
  return {
    release,
    masker: needsSecrets ? await masker.withSecretsOnly() : new Masker(reader),
    ...detached({ deployer, baseline: baseline && { chart: baseline.chart }, objects: refs }),
  };
}
