import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { projectRoot } from '../../lab/tools.js';
import { diagnoses } from '../../src/analysis/explain/diagnoses/index.js';
import { preflightCodes } from '../../src/analysis/preflight/codes.js';
import { groupBy, unique } from '../../src/base/collections.js';
import { commonFlags, type Flag, type FlagName, flags } from '../../src/commands/flags.js';
import { spellFlag } from '../../src/commands/help.js';
import { commands } from '../../src/commands/table.js';
import { noConfig } from '../../src/platform/config/config.js';
import { configSchema } from '../../src/platform/config/schema.js';
import { actions } from '../../src/remediation/actions/index.js';
import { namedChecks } from '../../src/remediation/checks/index.js';
import type { Parameterised } from '../../src/remediation/engine/parameters.js';
import { inspections } from '../../src/remediation/inspections/index.js';
import { loadCatalogue } from '../../src/remediation/runbooks/catalogue.js';
import { runbookSchema } from '../../src/remediation/runbooks/lint.js';
import { jsonSchemaOf, markdownTable, schemaTable } from './schema-table.js';

const code = (text: string): string => `\`${text}\``;
const MARKED = /(<!-- generated: ([\w-]+) -->\n)[^]*?(<!-- end -->)/g;

/** The schemas, and each page of the manual with its marked sections written anew. Keyed by path. */
export async function generateReferences(): Promise<Map<string, string>> {
  const sections: Record<string, string> = {
    'common-flags': flagTable(commonFlags),
    commands: commands.map(commandSection).join('\n\n'),
    findings: codeTable(diagnoses.flatMap(({ codes }) => Object.entries(codes))),
    predictions: codeTable(Object.entries(preflightCodes)),
    catalogue: await catalogueTable(),
    'runbook-keys': schemaTable(runbookSchema),
    actions: actions.map(parametersSection).join('\n\n'),
    inspections: inspections.map(parametersSection).join('\n\n'),
    checks: namedChecks.map(parametersSection).join('\n\n'),
    'config-keys': schemaTable(configSchema),
  };
  const files = new Map<string, string>();
  for (const [name, schema] of Object.entries({ config: configSchema, runbook: runbookSchema })) {
    files.set(
      join(projectRoot, 'schemas', `${name}.schema.json`),
      `${JSON.stringify({ title: `Kedge ${name}`, ...jsonSchemaOf(schema) }, null, 2)}\n`,
    );
  }
  for (const page of (await readdir(join(projectRoot, 'docs'))).filter((name) => name.endsWith('.md'))) {
    const path = join(projectRoot, 'docs', page);
    files.set(
      path,
      (await readFile(path, 'utf8')).replace(
        MARKED,
        (_all, start: string, name: string, end: string) => `${start}\n${sections[name]}\n\n${end}`,
      ),
    );
  }
  return files;
}

function flagTable(names: FlagName[]): string {
  const rows = names.map((name) => [
    code(spellFlag(name)),
    `${flags[name].help}.${(flags[name] as Flag).terminalOnly ? ' Terminal only.' : ''}`,
  ]);
  return markdownTable(['Flag', 'Meaning'], rows);
}

function commandSection({
  name,
  args,
  summary,
  details,
  terminalDetails,
  terminalOnly,
  examples,
  flags: own,
}: (typeof commands)[number]): string {
  const scoping: FlagName[] = own.filter((flag) => ['namespace', 'all-namespaces', 'cluster'].includes(flag));
  const others = own.filter((flag) => !scoping.includes(flag));
  const scope =
    scoping.length > 0 && `Takes ${scoping.map((flag) => code(spellFlag(flag).split(/[, ]/)[0]!)).join(', ')}.`;
  return [
    `### ${`${name} ${args}`.trim()}`,
    [`${summary}.`, details, terminalDetails, scope, terminalOnly && 'Terminal only.'].filter(Boolean).join(' '),
    ['```sh', ...examples.map((example) => `kedge ${example}`), '```'].join('\n'),
    ...(others.length > 0 ? [flagTable(others)] : []),
  ].join('\n\n');
}

function codeTable(entries: [string, string][]): string {
  const rows = [...groupBy(entries, ([name]) => name)].map(([name, meanings]) => [
    code(name),
    unique(meanings.map(([, text]) => text)).join(' '),
  ]);
  return markdownTable(['Code', 'Meaning'], rows);
}

async function catalogueTable(): Promise<string> {
  const newest = new Map((await loadCatalogue(noConfig)).runbooks.map((runbook) => [runbook.name, runbook]));
  const rows = [...newest.values()].map(({ name, file, summary, inputs, target }) => [
    `[${name}](../runbooks/${basename(file)})`,
    `${summary}.`,
    target,
    Object.entries(inputs)
      .map(([key, input]) => code(input.optional || input.default !== undefined ? `[${key}]` : key))
      .join(' '),
  ]);
  return markdownTable(['Runbook', 'Does', 'Runs on', 'Inputs'], rows);
}

function parametersSection({ name, summary, parameters }: Parameterised): string {
  const hasKeys = Object.keys(jsonSchemaOf(parameters).properties ?? {}).length > 0;
  return [`### ${name}`, summary, ...(hasKeys ? [schemaTable(parameters)] : [])].join('\n\n');
}
