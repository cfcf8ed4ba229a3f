import { unique } from '../../../base/collections.js';
import { expectedVersions } from '../../../platform/config/expectations.js';
import { proveGeneratedName } from '../../../sources/operator/generated-name.js';
import { readerOf } from '../observation/flux.js';
import type { Observation, Survey } from '../observation/observe.js';

export const code = 'version-unexpected';

export const codes = { [code]: 'A release or an object is not at the version that `expect:` names, or is absent.' };

/** What the config expects of a release, under its own name or, if that is generated, its owner's. */
export async function versionsExpectedOf(
  { config, release, deployer }: Observation,
  survey: Survey,
): Promise<string[]> {
  const under = (name: string): string[] =>
    expectedVersions(config, release.cluster.name, { namespace: release.namespace, name });
  const ofOwner = deployer.kind === 'operator' ? under(deployer.owner.name) : [];
  const isOwners = ofOwner.length > 0 && (await proveGeneratedName(readerOf(survey), release.name, deployer));
  return unique([...under(release.name), ...(isOwners ? ofOwner : [])]);
}
