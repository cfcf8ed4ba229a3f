import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { beforeAll, describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { runProgram } from '../../../lab/processes.js';
import { projectRoot, toolsFolder } from '../../../lab/tools.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { createDefinition, deployArgs, newNamespace, readOnly } from './support.js';

const folder = join(projectRoot, 'test/fixtures/drift-cases');
const cases = readdirSync(folder)
  .filter((name) => name !== 'README.md')
  .map((name) => ({ name, ...JSON.parse(readFileSync(join(folder, name, 'expected.json'), 'utf8')) }));

async function stage({ name, driver = 'secret' }, major) {
  const namespace = await newNamespace(name);
  const read = (file) => {
    const path = join(folder, name, file);
    return existsSync(path) ? readFileSync(path, 'utf8').replaceAll(name, namespace) : '';
  };
  for (const { body } of parseManifest(read('crds.yaml'), 'crds.yaml')) await createDefinition(body);
  await lab.helm(major, deployArgs(namespace, await lab.chart(read('manifest.yaml'))), { HELM_DRIVER: driver });
  const env = { ...lab.env, NS: namespace, PATH: `${toolsFolder}:${process.env.PATH}` };
  const change = await runProgram('bash', ['-c', read('change.sh')], { env });
  expect(change.code, `${name}: ${change.stderr}`).toBe(0);
  return [name, namespace];
}

describe.each(helmMajors)('the drift cases on Helm %i, under a get and list account', (major) => {
  const installable = cases.filter(({ helm = helmMajors }) => helm.includes(major));
  let namespaces, report, findings, printed;

  beforeAll(async () => {
    const slot = pLimit(3);
    namespaces = new Map(await Promise.all(installable.map((entry) => slot(() => stage(entry, major)))));
    const config = { version: 1, clusters: { lab: { namespaces: [...namespaces.values()] } } };
    const env = {
      KUBECONFIG: await lab.account(readOnly),
      KEDGE_CONFIG: join(await lab.folder({ 'kedge.yaml': JSON.stringify(config) }), 'kedge.yaml'),
      LOG_LEVEL: 'debug',
    };
    const commands = ['drift --show-ignored -o json', 'explain -o json', 'drift --show-ignored', 'explain'];
    const results = await Promise.all(commands.map((command) => kedge([...command.split(' '), '-A'], { env })));
    expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(commands.map(() => [2, '']));
    [report, { findings }] = [results[0].json, results[1].json];
    printed = results.map(({ output }) => output).join('\n');
  }, 600_000);

  it.each(installable)('$name', ({ name, drift, neverPrint }) => {
    const namespace = namespaces.get(name);
    const release = report.releases.find((candidate) => candidate.namespace === namespace);
    const expected = drift.map(({ kind, name, field }) =>
      expect.objectContaining({ kind, name, path: field && expect.stringContaining(field) }),
    );
    expect(release.drift).toEqual(expect.arrayContaining(expected));
    expect(release.drift).toHaveLength(drift.length);
    expect(release.state).toBe(drift.length > 0 ? 'drifted' : 'in-sync');
    const explained = findings.filter((finding) => finding.namespace === namespace && finding.code === 'live-drift');
    expect(explained.filter(({ subject }) => subject !== 'live changes')).toHaveLength(drift.length);
    expect(explained.filter(({ partOf }) => !partOf)).toHaveLength(Math.min(drift.length, 1));
    for (const secret of neverPrint) expect(printed).not.toContain(secret);
  });
});
