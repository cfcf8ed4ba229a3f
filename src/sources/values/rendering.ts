import type { ManifestObject } from '../../model/manifest/documents.js';
import type { Path } from '../../model/manifest/field-path.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';

/** What a chart was given, and what it rendered. Nothing in it is masked. */
export interface Rendering {
  /** The supplied values, without the chart's defaults. */
  values: JsonObject;
  objects: readonly ManifestObject[];
  /** It holds the chart's templates and defaults. An Argo CD Application has none. */
  revision: Revision | undefined;
}

/** One object as a rendering has it, and as it should be. One side is undefined if the object comes or goes. */
export interface WantedObject {
  rendered: ManifestObject | undefined;
  wanted: ManifestObject | undefined;
}

/** `certain`: the stored templates show it. `likely`: only the values and their names do, as in a subchart. */
export type Confidence = 'certain' | 'likely';

export interface FoundValues {
  /** All the supplied values, with the changes made. */
  values: JsonObject;
  /** Each value that was changed. `basis` is a clause that quotes no value. */
  inputs: { path: Path; confidence: Confidence; basis: string }[];
  /** What these values leave undone. An empty path is the whole object. `isFixed`: the template shows that no value sets it. */
  untraced: { object: ManifestObject; path: Path; isFixed: boolean }[];
}
