import type { ManifestObject } from '../../../model/manifest/documents.js';
import type { Config } from '../../../platform/config/config.js';
import type { Deployer } from '../../../sources/helm/deployer.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import type { Scope } from '../../../sources/releases/scope.js';
import type { ReleaseScan } from '../../drift/scan.js';

/** What the person brought to the question. */
export interface ExplainRequest {
  config: Config;
  /** From `--error`. Not masked. */
  pastedError?: string;
  /** From `--against`, without its hooks. */
  candidate?: ManifestObject[];
  now: Date;
}

/**
 * One release as the cluster showed it. It holds no cluster, so whatever is decided from it can be tested alone.
 * `objects`, `drift` and `baseline` are those of its drift scan.
 */
export interface Observation extends ReleaseScan, ExplainRequest {
  /** The latest revisions that could be read, and the baseline. Oldest first. */
  history: ParsedRevision[];
  deployer: Deployer;
}

/** All that was seen of one scope. It holds no cluster either. */
export interface ScopeObservation extends ExplainRequest, Pick<Scope, 'namespace' | 'single'> {
  clusterName: string;
  observations: Observation[];
}
