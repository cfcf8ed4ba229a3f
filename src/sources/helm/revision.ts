import { attempt, KedgeError } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { type ManifestObject, parseManifest, parseManifestAsync } from '../../model/manifest/documents.js';
import { isObject, type JsonObject, listAt, nestsDeeperThan, objectAt, textAt } from '../../model/manifest/json.js';
import type { Masker } from '../../model/masking/masker.js';
import { runNamedIn } from '../../model/run/run.js';
import { corruptRecord, describeRecord, inflateRecord } from './record-codec.js';
import type { RecordRef } from './record-ref.js';
import { type ChartContent, contentOf, shareChart } from './stored-chart.js';

/** Parsed objects take several times the room of their text. */
const BYTES_PER_MANIFEST_CHARACTER = 5;

export interface Hook {
  kind: string;
  name: string;
  events: string[];
  /** Helm's word for its last run: Succeeded, Failed, Running, Unknown, or empty if it never ran. */
  phase: string;
  /** Of that run. A rollback's record keeps the runs of the revision that it copies. */
  startedAt: string | undefined;
  completedAt: string | undefined;
  /** The template that rendered it. */
  path: string;
  manifest: string;
}

/** One decoded record. Everything in it is untrusted, and nothing in it is masked. */
export class Revision {
  readonly manifest: string;
  /** Where the record says that its objects go. */
  readonly claimedNamespace: string | undefined;
  /** The values that were supplied, without the chart's defaults. */
  readonly values: JsonObject;
  readonly chart: { name: string; version: string; appVersion: string };
  readonly description: string;
  readonly deployedAt: string | undefined;
  /** When the release was installed. */
  readonly firstDeployedAt: string | undefined;
  /** When an uninstall began. */
  readonly deletedAt: string | undefined;
  readonly applyMethod: 'ssa' | 'csa';
  readonly hooks: Hook[];
  /** The same object for revisions in a row that store the same chart. */
  readonly storedChart: JsonObject;
  /** Roughly, once its manifest is parsed. */
  readonly memoryBytes: number;
  private parsed: Promise<ManifestObject[]> | undefined;

  constructor(
    readonly ref: RecordRef,
    readonly bytes: Buffer,
  ) {
    const json = this.json();
    const record = this.decode(json);
    const chart = (key: string): string => textAt(record, 'chart', 'metadata', key) ?? '';
    this.manifest = textAt(record, 'manifest') ?? '';
    this.storedChart = shareChart(objectAt(record, 'chart'));
    this.memoryBytes = bytes.length + json.length + this.manifest.length * BYTES_PER_MANIFEST_CHARACTER;
    this.claimedNamespace = textAt(record, 'namespace') || undefined;
    this.values = objectAt(record, 'config');
    this.chart = { name: chart('name'), version: chart('version'), appVersion: chart('appVersion') };
    this.description = textAt(record, 'info', 'description') ?? '';
    this.deployedAt = textAt(record, 'info', 'last_deployed');
    this.firstDeployedAt = textAt(record, 'info', 'first_deployed');
    this.deletedAt = textAt(record, 'info', 'deleted') || undefined;
    this.applyMethod = record.apply_method === 'ssa' ? 'ssa' : 'csa';
    this.hooks = listAt(record, 'hooks').map((hook) => ({
      kind: textAt(hook, 'kind') ?? '',
      name: textAt(hook, 'name') ?? '',
      events: listAt(hook, 'events').map(String),
      phase: textAt(hook, 'last_run', 'phase') ?? '',
      startedAt: textAt(hook, 'last_run', 'started_at') || undefined,
      completedAt: textAt(hook, 'last_run', 'completed_at') || undefined,
      path: textAt(hook, 'path') ?? '',
      manifest: textAt(hook, 'manifest') ?? '',
    }));
  }

  get number(): number {
    return this.ref.number;
  }

  get status(): string {
    return this.ref.status;
  }

  /** The Kedge run that its description names. */
  get runId(): string | undefined {
    return runNamedIn(this.description);
  }

  /** The runbook that its description names, or `undo`. */
  get runbook(): string | undefined {
    return /^Kedge ([\w-]+)/.exec(this.description)?.[1];
  }

  /** The revision that a `helm rollback` has copied into this one. */
  get restores(): number | undefined {
    return Number(/^Rollback to (\d+)$/.exec(this.description)?.[1]) || undefined;
  }

  /** In milliseconds. Unlike the record's labels, this stays as it is when the record is superseded. */
  get beganAt(): number {
    return Date.parse(this.deployedAt ?? '') || this.ref.modifiedAt;
  }

  /** The manifest's objects, hooks aside. A neighbouring revision's objects spare parsing what they share. */
  objects(neighbour?: readonly ManifestObject[]): Promise<ManifestObject[]> {
    const name = `The manifest of ${describeRecord(this.ref)}`;
    return (this.parsed ??= parseManifestAsync(this.manifest, name, neighbour).catch((error: unknown) => {
      if (!(error instanceof KedgeError && error.code === 'invalid-file')) throw error;
      throw corruptRecord(this.ref, error.message.replace(name, 'its manifest').replace(/\.$/, ''));
    }));
  }

  hookObjects(): ManifestObject[] {
    return this.hooks.flatMap((hook) => this.objectsOfHook(hook));
  }

  objectsOfHook({ manifest, name }: Hook): ManifestObject[] {
    return parseManifest(manifest, `Hook ${name} of ${describeRecord(this.ref)}`);
  }

  /** The whole record as stored. */
  json(): string {
    return inflateRecord(this.bytes, this.ref);
  }

  chartContent(): ChartContent {
    return contentOf(this.storedChart);
  }

  private decode(json: string): JsonObject {
    let record: unknown;
    try {
      record = JSON.parse(json);
    } catch {
      throw corruptRecord(this.ref, 'it is not JSON');
    }
    if (!isObject(record) || !isObject(record.info)) throw corruptRecord(this.ref, 'it is not a Helm release');
    if (nestsDeeperThan(limits.yamlDepth, record))
      throw corruptRecord(this.ref, `it nests past ${limits.yamlDepth} levels`);
    return record;
  }
}

/** Teaches the masker the secrets of these revisions. */
export async function maskerFor(revisions: readonly Revision[], masker: Masker): Promise<Masker> {
  let neighbour: ManifestObject[] | undefined;
  for (const revision of revisions) {
    neighbour = await revision.objects(neighbour);
    masker.learnValues(revision.values).learnObjects(neighbour.map(({ body }) => body));
    if (masker.hidesFreeText || revision.hooks.some(({ kind }) => kind === 'Secret'))
      masker.learnObjects(revision.hookObjects().map(({ body }) => body));
  }
  return masker;
}

export interface ParsedRevision {
  revision: Revision;
  objects: ManifestObject[];
}

/** The revision with its objects, or why it cannot be read. A `neighbour` spares parsing what the two share. */
export async function parseRevision(
  revision: Revision | KedgeError,
  neighbour?: ParsedRevision,
): Promise<ParsedRevision | KedgeError> {
  if (revision instanceof KedgeError) return revision;
  const objects = await attempt(revision.objects(neighbour?.objects));
  return objects instanceof KedgeError ? objects : { revision, objects };
}
