import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { generateReferences } from '../../scripts/references/references.js';
import { splitCommand } from '../../src/app/slack/command-text.js';
import { parseInvocation } from '../../src/commands/parse.js';
import { commands } from '../../src/commands/table.js';
import { loadConfig } from '../../src/platform/config/config.js';
import { readRunbooks } from '../../src/remediation/runbooks/catalogue.js';
import { folderWith } from '../support/files.js';

const pages = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []))];
const firstYaml = (page) => /```yaml\n([^]*?)```/.exec(readFileSync(page, 'utf8'))[1];

it('has schemas and references that match the code; npm run references rewrites them', async () => {
  for (const [path, text] of await generateReferences()) expect(readFileSync(path, 'utf8'), path).toBe(text);
});

it('gives examples that parse', () => {
  for (const { name, examples } of commands) {
    expect(examples.map((example) => parseInvocation(splitCommand(example), 'terminal').command.name)).toContain(name);
  }
});

it('shows a config and a runbook that load', async () => {
  const folder = await folderWith({
    'kedge.yaml': firstYaml('docs/configuration.md'),
    'own/a.yaml': firstYaml('docs/runbooks.md'),
  });
  expect(Object.keys((await loadConfig(join(folder, 'kedge.yaml'))).clusters)).toEqual(['prod', 'staging']);
  expect(await readRunbooks([join(folder, 'own')])).toMatchObject({
    runbooks: [{ name: 'hotfix-image' }],
    problems: [],
  });
});

it('links only to files that exist', () => {
  const links = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    ),
  );
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});
