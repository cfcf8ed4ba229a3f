import { unique } from '../../../base/collections.js';
import { expectedVersions } from '../../../platform/config/expectations.js';
import { proveGeneratedName } from '../../../sources/operator/generated-name.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';

export const UNEXPECTED_VERSION = 'version-unexpected';
export const unexpectedVersionCodes = {
  [UNEXPECTED_VERSION]: 'A release or an object is not at the version that `expect:` names, or is absent.',
};

/** What the config expects of a release, under its own name or, if that is generated, its owner's. */
export async function versionsExpectedOf(
  { config, release, deployer }: Observation,
  { reader }: Observer,
): Promise<string[]> {
  const under = (name: string): string[] => expectedVersions(config, release.clusterName, { ...release, name });
  const ofOwner = deployer.kind === 'operator' ? under(deployer.owner.name) : [];
  const isOwners = ofOwner.length > 0 && (await proveGeneratedName(reader, release.name, deployer));
  return unique([...under(release.name), ...(isOwners ? ofOwner : [])]);
}
