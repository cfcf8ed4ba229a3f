import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { stageDroppedField } from '../../../lab/incidents/dropped-field.js';
import { helmMajors } from '../../../lab/lab.js';
import { runCommand } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';

describe.each(helmMajors)('the dropped loadBalancerIP, on Helm %i', (helm) => {
  let incident;
  const explain = async (flags = [], config = {}) =>
    (await runCommand(['explain', `${incident.namespace}/gitlab`, ...flags], config)).json.findings;
  const setIp = (ip) =>
    lab.kubectl(['-n', incident.namespace, 'patch', 'service/gl-shell', '-p', `{"spec":{"loadBalancerIP":"${ip}"}}`]);
  const remedy = {
    runbook: 'restore-field',
    inputs: { object: 'Service/gl-shell', field: 'spec.loadBalancerIP', from: 1 },
  };

  beforeAll(async () => {
    incident = await stageDroppedField(lab, { helm, namespace: await lab.namespace('dropped'), handEdit: false });
  });

  it('is critical, with its revision, its input and the fix', async () => {
    expect(await explain()).toMatchObject([
      {
        code: 'field-dropped',
        severity: 'critical',
        summary: expect.stringMatching(/in revision 2: the load balancer can get another address/),
        cause: `The supplied value ${incident.ipValue} went missing.`,
        remedy,
      },
    ]);
  });

  it('is an unreviewed change against the manifest that CI saw', async () => {
    const finding = (await explain(['--against', incident.pipelineRender])).find(
      ({ code }) => code === 'unreviewed-change',
    );
    expect(finding.evidence).toEqual([`Service/gl-shell spec.loadBalancerIP removed, was ${incident.ip}.`]);
  });

  it('is set aside by an ignore rule', async () => {
    const ignore = [{ kind: 'Service', field: 'spec.loadBalancerIP', reason: 'moved to DNS' }];
    expect(await explain(['--against', incident.pipelineRender], { ignore })).toEqual([]);
  });

  it('leaves a hand edit to another value as drift too', async () => {
    await setIp('203.0.113.99');
    const findings = await explain();
    expect(findings.map(({ code }) => code)).toEqual(['field-dropped', 'live-drift']);
    expect(findings[0].evidence).toContain('The live object has 203.0.113.99, written by kubectl-patch.');
  });

  it('is the only finding once a hand edit has put it back', async () => {
    await setIp(incident.ip);
    expect(await explain()).toMatchObject([
      { code: 'field-dropped', severity: 'warning', summary: expect.stringContaining('manual edit'), remedy },
    ]);
  });
});

it('reports an ordinary removal only when a person or the pipeline wants the field', async () => {
  const namespace = await lab.namespace('dropped');
  const chart = await lab.chart(`
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {kept: a{{ if .Values.all }}, restored: plover-4471, rendered: b, forgotten: c{{ end }} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "web:1"{{ if .Values.all }}, env: [{name: A, value: a}, {name: B, value: b}]{{ end }} }
`);
  const deploy = (all) =>
    lab.helm(4, [
      'upgrade',
      '-i',
      'app',
      chart,
      '-n',
      namespace,
      '--set',
      `all=${all}`,
      '--disable-openapi-validation',
    ]);
  const explain = async (...flags) => runCommand(['explain', `${namespace}/app`, ...flags]);
  const subjects = ({ json }) => json.findings.map(({ code, subject }) => `${code} ${subject}`);
  await deploy(true);
  await deploy(false);
  expect(subjects(await explain())).toEqual([]);

  await lab.kubectl(['-n', namespace, 'set', 'env', 'deployment/web', 'B=b']);
  const file = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {kept: a, restored: plover-4471}\n';
  const result = await explain('--against', join(await lab.folder({ file }), 'file'));
  expect(subjects(result)).toEqual([
    'field-dropped Secret/db stringData.restored',
    'field-dropped Deployment/web spec.template.spec.containers[name=web].env[name=B]',
    'unreviewed-change manifest',
  ]);
  expect(result.text).not.toContain('plover');
});
