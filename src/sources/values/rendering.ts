import type { ManifestObject } from '../../model/manifest/documents.js';
import type { FieldChange } from '../../model/manifest/field-diff.js';
import type { Path } from '../../model/manifest/field-path.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Revision } from '../helm/revision.js';

/** What a chart was given, and what it rendered. Nothing in it is masked. */
export interface Rendering {
  /** The supplied values, without the chart's defaults. */
  values: JsonObject;
  objects: readonly ManifestObject[];
  /** It holds the chart's templates and defaults. An Argo CD Application has none. */
  revision: Revision | undefined;
}

/** What a chart was given. */
export type ChartInputs = Pick<Rendering, 'values' | 'revision'>;

/** A change in one object. With an empty path, the whole object comes or goes. */
export interface ObjectField extends FieldChange {
  object: Pick<ManifestObject, 'ref' | 'template'>;
}

/** One object as a rendering has it, and as it should be. One side is undefined if the object comes or goes. */
export interface WantedObject {
  rendered: ManifestObject | undefined;
  wanted: ManifestObject | undefined;
}

/** `certain`: the stored templates show it. `likely`: Kedge had to go by values and names, as in a subchart, or to guess at a library. */
export type Confidence = 'certain' | 'likely';

export interface FoundValues {
  /** All the supplied values, with the changes made. */
  values: JsonObject;
  /** Each value that was changed. `basis` is a clause that quotes no value. */
  inputs: { path: Path; confidence: Confidence; basis: string }[];
  /** What these values leave undone. An empty path is the whole object. `isFixed`: the template shows that no value sets it. */
  untraced: { object: ManifestObject; path: Path; isFixed: boolean }[];
  /** What else these values change, as far as Kedge can see. Checksums of what was asked for are left out. */
  alsoSets: { ref: ObjectRef; path: Path }[];
}
