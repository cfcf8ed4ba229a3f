import { LRUCache } from 'lru-cache';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import compareVersions from 'semver/functions/compare.js';
import { z } from 'zod';
import { unique } from '../../base/collections.js';
import { attempt, describeError, KedgeError, messageOf, suggest } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { limits } from '../../base/limits.js';
import { readTextFile } from '../../base/text-file.js';
import { canonicalJson } from '../../model/manifest/json.js';
import type { Config } from '../../platform/config/config.js';
import { type FileProblem, formatProblem, InvalidFile, parseYamlFile } from '../../platform/config/yaml-file.js';
import { runbookSchema } from './lint.js';
import { type RunbookFile } from './schema.js';

export interface Runbook extends RunbookFile {
  file: string;
  /** Of its content, however the file is laid out. */
  digest: string;
}

/** One broken file must not take the other runbooks away during an incident. */
export interface Catalogue {
  /** By name, then oldest version first. */
  runbooks: Runbook[];
  problems: FileProblem[];
}

const builtInFolder = fileURLToPath(new URL('../../../runbooks', import.meta.url));

/** The runbooks of Kedge's first release, each at 1.0.0. A team's file has always had to get along with these. */
const FIRST_RUNBOOKS =
  /^(adopt-object|finish-upgrade|keep-live|migrate-api|pin-source|pin-version|reapply|reclaim-fields|restore-field|rollback|stable-alias|unstick)$/;

/** By file. Parsing and checking the catalogue costs more than planning most runs. */
const parsed = new LRUCache<string, { text: string; schema: z.ZodType<RunbookFile>; runbook: Runbook }>({ max: 2000 });

/** Reads the files anew each time, so that a worker sees a runbook that changed after it was approved. */
export function loadCatalogue({ runbookFolders }: Config, schema?: z.ZodType<RunbookFile>): Promise<Catalogue> {
  return readRunbooks([builtInFolder, ...runbookFolders], schema);
}

export async function readRunbooks(
  places: readonly string[],
  schema: z.ZodType<RunbookFile> = runbookSchema,
): Promise<Catalogue> {
  const { runbooks, problems }: Catalogue = { runbooks: [], problems: [] };
  const complain = (file: string, message: string, key: string = ''): void =>
    void problems.push({ file, line: 1, key, message });
  for (const place of unique(places)) {
    const files = await filesIn(place).catch((error: unknown) =>
      complain(place, `cannot be read: ${messageOf(error)}`),
    );
    for (const file of files ?? []) {
      const runbook = await attempt(readRunbook(file, schema));
      if (runbook instanceof InvalidFile) problems.push(...runbook.problems);
      else if (runbook instanceof KedgeError) complain(file, describeError(runbook));
      else {
        const twin = runbooks.find(({ name, version }) => name === runbook.name && version === runbook.version);
        if (!twin) runbooks.push(runbook);
        else if (givesWay(twin)) runbooks[runbooks.indexOf(twin)] = runbook;
        else complain(file, `${runbook.name}@${runbook.version} is also in ${twin.file}`, 'version');
      }
    }
  }
  return {
    runbooks: runbooks.sort((a, b) => a.name.localeCompare(b.name) || compareVersions(a.version, b.version)),
    problems,
  };
}

async function readRunbook(file: string, schema: z.ZodType<RunbookFile>): Promise<Runbook> {
  const text = await readTextFile(file, limits.runbookBytes);
  const known = parsed.get(file);
  if (known?.text === text && known.schema === schema) return known.runbook;
  const content = parseYamlFile(file, text, schema);
  const runbook = { ...content, file, digest: `sha256:${sha256(canonicalJson(content))}` };
  parsed.set(file, { text, schema, runbook });
  return runbook;
}

function isBuiltIn({ file }: Runbook): boolean {
  return dirname(file) === builtInFolder;
}

/** A runbook that Kedge has added since its first release takes nothing from a team's own. */
function givesWay(runbook: Runbook): boolean {
  return isBuiltIn(runbook) && !(runbook.version === '1.0.0' && FIRST_RUNBOOKS.test(runbook.name));
}

/** `versions` are of one name, oldest first. */
function defaultOf(versions: readonly Runbook[]): Runbook | undefined {
  const standing = versions.findLast((runbook) => !givesWay(runbook));
  return standing && !isBuiltIn(standing) ? standing : versions.at(-1);
}

/** `name@version` is that one. `name` is the team's own, or else the highest version. */
export function selectRunbook({ runbooks, problems }: Catalogue, text: string): Runbook {
  const [name = '', version] = text.split('@');
  const versions = runbooks.filter((runbook) => runbook.name === name);
  const match = version === undefined ? defaultOf(versions) : versions.find((runbook) => runbook.version === version);
  // The broken file may be the version that is meant.
  const broken = problems.filter(
    ({ file, message }) => basename(file).split(/[.@]|-v?\d/)[0] === name || message.startsWith(`${name}@`),
  );
  if (broken.length > 0 && (version === undefined || !match)) {
    throw new KedgeError('invalid-file', broken.map(formatProblem).join('\n'), {
      hint: 'Fix that file, or name another version as name@version.',
    });
  }
  if (match) return match;
  const others = problems.length > 0 ? ' Some runbook files are invalid; runbooks lists them.' : '';
  const hint =
    versions.length > 0
      ? `Its versions: ${versions.map((runbook) => runbook.version).join(', ')}.`
      : suggest(
          name,
          runbooks.map((runbook) => runbook.name),
        );
  throw new KedgeError('not-found', `There is no runbook ${text}.`, { hint: `${hint ?? ''}${others}` });
}

async function filesIn(place: string): Promise<string[]> {
  if ((await stat(place)).isFile()) return [place];
  // Hidden files are editors' leftovers, and the internals of a mounted ConfigMap.
  return (await readdir(place))
    .filter((name) => /^[^.].*\.ya?ml$/i.test(name))
    .sort()
    .map((name) => join(place, name));
}
