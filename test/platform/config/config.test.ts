import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { limits } from '../../../src/base/limits.js';
import { loadConfig } from '../../../src/platform/config/config.js';
import { folderWith } from '../../support/files.js';

const load = async (text) => loadConfig(join(await folderWith({ 'kedge.yaml': text }), 'kedge.yaml'));
const sample = `version: 1
clusters:
  prod: {context: gke-prod, kubeconfig: prod.yaml}
environments:
  production: {approvals: 1, approvers: [U0123, S0456], expires: 30m}
expect:
  - {release: prod/gitlab/gitlab, chartVersion: 4.10}
ignore:
  - kind: Deployment
    field: spec.replicas
    reason: scaled by the night job
    until: 2027-01-31
reports:
  - {name: morning, cron: "0 9 * * 1-5", timezone: Europe/Berlin, channel: C0789, scope: prod}
runbookFolders:
#  - ours
`;

it.each([
  ['clean', sample],
  ['with a BOM and CRLF', `\ufeff${sample.replaceAll('\n', '\r\n')}`],
  ['between document markers', `---\n${sample}---\n`],
])('reads a file that is %s', async (_name, text) => {
  const config = await load(text);
  expect(config).toMatchObject({
    clusters: { prod: { environment: 'production', kubeconfig: join(dirname(config.path), 'prod.yaml') } },
    expect: [{ chartVersion: '4.10' }],
    ignore: [{ reason: 'scaled by the night job', until: '2027-01-31' }],
    runbookFolders: [],
  });
});

it('takes digits for a name where a name is due', async () => {
  const config = await load(
    'version: 1\nclusters: {a: {context: 2024, namespaces: [42]}}\nignore: [{name: 7, reason: 1234}]',
  );
  expect(config).toMatchObject({
    clusters: { a: { context: '2024', namespaces: ['42'] } },
    ignore: [{ reason: '1234' }],
  });
});

it.each([
  ['approvers:', 'aprovers:', ':5: environments.production.aprovers: unknown key. Did you mean approvers?'],
  ['U0123', 'alice', ':5: environments.production.approvers[0]: must be a Slack user ID'],
  ['approvals: 1', 'allowLogs: true, hideFreeText: true', ':5: environments.production.allowLogs: cannot be set with'],
  ['30m', '30', ':5: environments.production.expires: must be a span'],
  ['approvals: 1', 'approvals: one', ':5: environments.production.approvals: '],
  ['context: gke-prod', 'environment: prod', ':3: clusters.prod.environment: is not one of the environments'],
  ['    reason: scaled by the night job\n', '', ':9: ignore[0].reason: is required'],
  ['spec.replicas', 'spec..replicas', ':10: ignore[0].field: "spec..replicas" is not a field path'],
  ['field: spec.replicas', 'field:', ':10: ignore[0].field: has no value'],
  ['Europe/Berlin', 'Berlin', ':14: reports[0].timezone: '],
  ['0 9 * * 1-5', 'daily', ':14: reports[0].cron: '],
  [
    'version: 1',
    'version:\xa01',
    ':1: invalid YAML: Implicit keys need to be on a single line. Line 1 has a no-break space',
  ],
  ['version: 1', 'version: 2', ':1: version: must be 1'],
  ['  prod:', '\tprod:', ':3: invalid YAML: Tabs'],
  ['expect:', 'ignore:', ':8: invalid YAML: Map keys must be unique'],
  ['ignore:', '---\nignore:', ':8: a second YAML document'],
  [sample, '# nothing\n', ':1: the file is empty'],
])('names file, line and key when %j becomes %j', async (from, to, message) => {
  await expect(load(sample.replace(from, to))).rejects.toThrow(`kedge.yaml${message}`);
});

it('refuses a file that is missing, too large or too deep', async () => {
  await expect(loadConfig('no-such-file.yaml')).rejects.toThrow('Cannot read no-such-file.yaml');
  await expect(load('#'.repeat(limits.configBytes + 1))).rejects.toThrow('larger than the limit of 1 MiB');
  await expect(load('['.repeat(20_000))).rejects.toThrow(/kedge\.yaml.*nesting/);
});

it.each([
  ['alerts: [{cluster: prd, channel: C1}]', 'alerts[0].cluster: names none of the clusters: prod'],
  ['alerts: [{cluster: "*", channel: C1}]', 'alerts[0].cluster: names none of the clusters'],
  ['alerts: [{cluster: prod, channel: C2}]', 'alerts[0].channel: is not among the channels'],
  ['alerts: [{cluster: prod, channel: C1, inputs: {pods: 2}}]', 'alerts[0].inputs: needs a runbook'],
  ['watches: [{name: a, scope: stage*/shop, channel: C1}]', 'watches[0].scope: names none of the clusters'],
  ['watches: [{name: a, scope: "*", channel: C2}]', 'watches[0].channel: is not among the channels'],
])('refuses %s, which would never post', async (line, message) => {
  const start = 'version: 1\nclusters: {prod: {}}\nenvironments: {production: {channels: [C1]}}\n';
  await expect(load(start + line)).rejects.toThrow(`kedge.yaml:4: ${message}`);
});
