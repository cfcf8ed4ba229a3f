import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sha256 } from '../../src/base/hash.js';
import { limits } from '../../src/base/limits.js';
import { parseManifest } from '../../src/model/manifest/documents.js';
import { canonicalJson, type JsonObject } from '../../src/model/manifest/json.js';
import { Revision } from '../../src/sources/helm/revision.js';
import type { Rendering } from '../../src/sources/values/rendering.js';
import { buildRevisions } from '../builders/revision.js';
import { tools } from '../tools.js';

export type Rendered = Rendering & { revision: Revision };

const { ref } = buildRevisions({ namespace: 'shop', name: 'web' }, [{}])[0]!;

/** A chart's folder, rendered by Helm 4 into the record that an install would store. */
export class Chart {
  constructor(
    private readonly folder: string,
    private readonly cache?: string,
  ) {}

  /** Undefined if Helm refuses the values. Another `take` is never answered from the cache of the first. */
  render(values: JsonObject, take: number = 1): Rendered | undefined {
    const record = this.cached(`${this.folder} ${take} ${canonicalJson(values)}`, () => this.install(values));
    if (record.length === 0) return undefined;
    const revision = new Revision(ref, record);
    try {
      return { revision, values: revision.values, objects: parseManifest(revision.manifest, this.folder) };
    } catch {
      return undefined;
    }
  }

  private install(values: JsonObject): Buffer {
    const args = [
      'install',
      ref.release,
      this.folder,
      '-n',
      ref.namespace,
      '-f',
      '-',
      '--dry-run=client',
      '-o',
      'json',
    ];
    const { status, stdout, error } = spawnSync(tools.helm4, args, {
      input: JSON.stringify(values),
      maxBuffer: limits.recordBytes,
    });
    if (error) throw error;
    return status === 0 ? stdout : Buffer.alloc(0);
  }

  private cached(key: string, make: () => Buffer): Buffer {
    if (!this.cache) return make();
    const file = join(this.cache, sha256(key));
    if (existsSync(file)) return gunzipSync(readFileSync(file));
    const record = make();
    mkdirSync(this.cache, { recursive: true });
    writeFileSync(file, gzipSync(record, { level: 1 }));
    return record;
  }
}
