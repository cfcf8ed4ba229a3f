import { parsePath, type Path } from '../../model/manifest/field-path.js';
import { matchesAddress } from '../../model/release/address.js';
import type { ReleaseName } from '../../model/release/marks.js';
import type { Config } from './config.js';
import type { RepositorySettings } from './repository-schema.js';

export interface Repository extends Omit<RepositorySettings, 'path'> {
  /** Where the values stand in the file. Empty means at its top. */
  path: Path;
}

/** Where a release's values are kept. The first match wins. */
export function repositoryFor(
  { repositories }: Config,
  release: ReleaseName & { cluster: string },
): Repository | undefined {
  const found = repositories.find((each) => matchesAddress(each.release, release));
  return found && { ...found, path: found.path === undefined ? [] : parsePath(found.path) };
}
