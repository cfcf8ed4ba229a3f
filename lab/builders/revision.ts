import type { Json, JsonObject } from '../../src/model/manifest/json.js';
import type { ReleaseName } from '../../src/model/release/marks.js';
import type { RecordRef } from '../../src/sources/helm/record-ref.js';
import { type Hook, Revision } from '../../src/sources/helm/revision.js';
import { WRITTEN_AT } from './live-object.js';

/** One Helm record. Every key has a default. */
export interface RevisionSpec {
  objects?: JsonObject[];
  values?: JsonObject;
  /** Default: its place in the list. */
  number?: number;
  /** Default: deployed for the last revision that gives none, and superseded for the others. */
  status?: string;
  description?: string;
  chartName?: string;
  chartVersion?: string;
  /** The chart's own values. */
  defaults?: JsonObject;
  /** Its values.schema.json. */
  schema?: JsonObject;
  /** By file name. */
  templates?: Record<string, string>;
  /** The chart's other files, such as those in crds/. */
  files?: Record<string, string>;
  /** A hook with a phase ran as the revision began, unless it says otherwise. */
  hooks?: (Pick<Hook, 'kind' | 'name' | 'events' | 'phase'> & Partial<Hook>)[];
  /** More of the record's `info`, such as `first_deployed`. */
  info?: JsonObject;
  applyMethod?: 'ssa' | 'csa';
  /** Who wrote the record. Default: helm. */
  manager?: string;
  ownerReferences?: Json[];
}

export function manifestOf(objects: readonly JsonObject[]): string {
  return objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
}

/** Fills in each revision's number and status, as `RevisionSpec` describes. */
export function numbered<Spec extends RevisionSpec>(
  specs: readonly Spec[],
): (Spec & { number: number; status: string })[] {
  const current = specs.findLastIndex(({ status }) => status === undefined);
  return specs.map((spec, index) => ({
    ...spec,
    number: spec.number ?? index + 1,
    status: spec.status ?? (index === current ? 'deployed' : 'superseded'),
  }));
}

function storedFiles(files: Record<string, string> = {}): JsonObject[] {
  return Object.entries(files).map(([name, text]) => ({ name, data: btoa(text) }));
}

/** A release's records, oldest first, decoded as real ones are. */
export function buildRevisions(release: ReleaseName, specs: readonly RevisionSpec[]): Revision[] {
  return numbered(specs).map((spec) => {
    const { number, status } = spec;
    const ref: RecordRef = {
      namespace: release.namespace,
      release: release.name,
      number,
      status,
      storage: 'secret',
      uid: `record-${number}`,
      resourceVersion: '1',
      modifiedAt: WRITTEN_AT.getTime(),
      createdAt: WRITTEN_AT.getTime(),
      managers: [spec.manager ?? 'helm'],
      ownerReferences: spec.ownerReferences ?? [],
    };
    const began = WRITTEN_AT.toISOString();
    const record = {
      info: { status, description: spec.description ?? 'Upgrade complete', last_deployed: began, ...spec.info },
      chart: {
        metadata: { name: spec.chartName ?? 'app', version: spec.chartVersion ?? '1.0.0' },
        values: spec.defaults,
        schema: spec.schema && btoa(JSON.stringify(spec.schema)),
        templates: storedFiles(spec.templates),
        files: storedFiles(spec.files),
      },
      config: spec.values,
      manifest: manifestOf(spec.objects ?? []),
      hooks: spec.hooks?.map(({ phase, startedAt = phase && began, completedAt, ...hook }) => ({
        ...hook,
        last_run: { phase, started_at: startedAt, completed_at: completedAt },
      })),
      apply_method: spec.applyMethod,
    };
    return new Revision(ref, Buffer.from(JSON.stringify(record)));
  });
}
