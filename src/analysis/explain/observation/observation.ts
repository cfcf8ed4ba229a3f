import type { ManifestObject } from '../../../model/manifest/documents.js';
import type { Reader } from '../../../model/masking/masker.js';
import type { ReleaseOutline } from '../../../model/release/outline.js';
import type { Config } from '../../../platform/config/config.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { isRecorded, type ReleaseState } from '../../../sources/helm/release-state.js';
import type { ParsedRevision, Revision } from '../../../sources/helm/revision.js';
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
export interface Observation<State extends ReleaseOutline = ReleaseState> extends ReleaseScan<State>, ExplainRequest {
  /** The latest Helm revisions that could be read, and the baseline. Oldest first. */
  history: ParsedRevision[];
}

/** Of a Helm record, of an Application, or of a HelmRelease that has installed nothing yet. */
export type AnyObservation = Observation<ReleaseOutline>;

export function hasRecords(seen: AnyObservation): seen is Observation {
  return isRecorded(seen.release);
}

/** What is kept of a release once it is judged, for the diagnoses that compare releases. */
export interface ReleaseSummary<State extends ReleaseOutline = ReleaseState> extends Pick<
  Observation<State>,
  'release' | 'deployer' | 'masker'
> {
  baseline: Pick<Revision, 'chart'> | undefined;
  objects: Pick<LiveObject, 'ref'>[];
}

export type AnySummary = ReleaseSummary<ReleaseOutline>;

/** What was seen of a scope's releases: of one batch in full, or of them all in summary. It holds no cluster either. */
export interface ScopeObservation<Recorded = Observation, Declared = AnyObservation>
  extends ExplainRequest, Pick<Scope, 'namespace' | 'single'> {
  clusterName: string;
  /** For a masker of what belongs to no release. */
  reader: Reader;
  /** How many Helm releases the whole scope has. */
  recordedReleases: number;
  observations: Recorded[];
  /** The releases without a Helm record. */
  declared: Declared[];
  /** The records whose objects a controller has taken over. No diagnosis may rest on them. */
  stale: Recorded[];
}

export type ScopeSummary = ScopeObservation<ReleaseSummary, AnySummary>;

/** The releases that diagnoses judge, with a Helm record or without. */
export function allObservations<Seen>({ observations, declared }: ScopeObservation<Seen, Seen>): Seen[] {
  return [...observations, ...declared];
}
