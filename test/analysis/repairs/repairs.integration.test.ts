import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { pipelineFor } from '../../../lab/incidents/staging.js';
import { helmMajors } from '../../../lab/lab.js';
import { runCommand, runConfirmed } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { teamWith } from '../../support/runbook-files.js';
import { newNamespace } from '../drift/support.js';

const chartFiles = {
  'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'values.yaml':
    'replicaCount: 1\nimage: {repository: example/web, tag: "1.4"}\nextraEnv: []\nnodeSelector: {}\nresources: {}\n',
  'templates/deployment.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount }}
  minReadySeconds: 5
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      containers:
        - name: web
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          resources: {{ toJson .Values.resources }}
          env:
            - name: MODE
              value: production
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
`,
};

const steps = (...all) => `steps: ${JSON.stringify(all)}`;
const patch = (field, value) => ({ action: 'patch', with: { object: 'Deployment/web', field, value } });
const scale = (replicas) => ({ action: 'scale', with: { object: 'Deployment/web', replicas } });
const IMAGE = 'spec.template.spec.containers[0].image';
const runbooks = {
  hotfix: steps(patch(IMAGE, 'example/web:1.4-hotfix')),
  patient: steps(patch('spec.minReadySeconds', 30)),
  window: steps(scale(4), patch(IMAGE, 'example/web:1.10'), { manual: 'Look.' }, scale(1)),
};

async function deployed(helm) {
  const namespace = await newNamespace('repairs');
  const [chart, pipeline, release] = [
    await lab.folder(chartFiles),
    pipelineFor(lab, { helm, namespace }, 'web'),
    `${namespace}/web`,
  ];
  const env = await teamWith(runbooks);
  const given = async (values) => [
    '-f',
    join(await lab.folder({ 'values.json': JSON.stringify(values) }), 'values.json'),
  ];
  await pipeline.deploy(chart);
  return {
    namespace,
    release,
    kubectl: (...args) => lab.kubectl(['-n', namespace, ...args]),
    helm: (...args) => lab.helm(helm, [...args, '-n', namespace]),
    deploy: async (values = {}, ...flags) => pipeline.deploy(chart, [...(await given(values)), ...flags]),
    fail: (...flags) => pipeline.upgrade(chart, ['--set', 'replicaCount=-1', ...flags]),
    explain: () => runCommand(['explain', release]),
    preflight: async (values) =>
      runCommand([
        'preflight',
        release,
        ...(values ? ['--against', await pipeline.render(chart, await given(values))] : []),
      ]),
    run: async (name, ...rest) => {
      const { json, error } = await runConfirmed(['run', name, release, ...rest], { env });
      expect(error).toBeUndefined();
      return json;
    },
  };
}
const findings = ({ json }) => json.findings.map(({ code, severity }) => `${severity} ${code}`);

describe.concurrent.each(helmMajors)('on Helm %i', (major) => {
  it('follows a kept variable until a deploy renders it', async () => {
    const app = await deployed(major);
    const lasting = { values: { extraEnv: [{ name: 'DEBUG', value: 'true' }] } };
    await app.kubectl('set', 'env', 'deployment/web', 'DEBUG=true');
    expect((await app.explain()).json.findings).toMatchObject([{ code: 'live-drift', lasting }]);

    const run = await app.run('keep-live');
    expect(run).toMatchObject({ state: 'succeeded', sourceChange: { confidence: 'certain' } });
    expect(run.lasting).toEqual(lasting);
    const owing = await app.explain();
    expect([owing.code, findings(owing)]).toEqual([0, ['info fix-not-in-source']]);
    expect(owing.json.findings[0].lasting).toEqual(lasting);
    expect(findings(await app.preflight())).toEqual(['info fix-not-in-source']);

    const unchanged = await app.preflight({});
    expect([unchanged.code, findings(unchanged)]).toEqual([2, ['warning fix-undone']]);
    expect(unchanged.text).toContain(`undoes the fix of run ${run.id}`);
    expect(await app.preflight(lasting.values)).toMatchObject({ code: 0, json: { findings: [] } });

    await app.deploy();
    expect(await app.kubectl('get', 'deployment/web', '-o', 'json')).not.toContain('DEBUG');
    const undone = await app.explain();
    expect([undone.code, findings(undone)]).toEqual([2, ['warning fix-undone']]);
    expect(undone.text).toContain(`Revision 3 undid the fix of run ${run.id}`);

    const { inputs } = undone.json.findings[0].remedy;
    const again = await app.run('restore-field', ...Object.entries(inputs).map((pair) => pair.join('=')));
    expect(again.lasting).toEqual(lasting);
    await app.deploy(lasting.values);
    expect(findings(await app.explain())).toEqual([]);
  });

  it('follows a fix of the live object alone, by its journal', async () => {
    const app = await deployed(major);
    const run = await app.run('hotfix');
    const lasting = { values: { image: { tag: '1.4-hotfix' } } };
    expect(run.lasting).toEqual(lasting);
    expect((await app.explain()).json.findings).toMatchObject([
      { code: 'live-drift', severity: 'warning', lasting },
      { code: 'fix-not-in-source', severity: 'info', lasting, partOf: { code: 'live-drift' } },
    ]);
    const unchanged = await app.preflight({});
    expect([unchanged.code, findings(unchanged)]).toEqual([2, ['warning live-drift']]);
    expect(unchanged.text).toContain(run.id);

    await app.deploy();
    const undone = await app.explain();
    expect(findings(undone)).toEqual(['warning fix-undone']);
    const inFleet = (await runCommand(['explain', '-n', app.namespace])).json.findings;
    expect(inFleet).toMatchObject([{ code: 'fix-undone', subject: `run ${run.id}`, lasting }]);
    await app.deploy(lasting.values);
    expect(findings(await app.explain())).toEqual([]);
  });
});

describe.concurrent('a run', () => {
  it('names the template where no value would do it', async () => {
    const run = await (await deployed(4)).run('patient', '--dry-run');
    expect(run).toMatchObject({ lasting: null });
    expect(run.sourceChange.notes).toEqual([
      'No value sets Deployment/web spec.minReadySeconds. Change web/templates/deployment.yaml.',
    ]);
  });

  it('gives a list with the items of an earlier fix too', async () => {
    const app = await deployed(3);
    await app.kubectl('set', 'env', 'deployment/web', 'A=1');
    await app.run('keep-live');
    await app.kubectl('set', 'env', 'deployment/web', 'B=2');
    const { lasting } = await app.run('keep-live');
    expect(lasting.values.extraEnv.map(({ name }) => name)).toEqual(['A', 'B']);
    expect(findings(await app.preflight(lasting.values))).toEqual([]);
    const [first, second] = (await app.explain()).json.findings;
    expect([first.lasting, second.lasting]).toEqual([lasting, lasting]);
    expect(first.sourceChange.notes).toEqual([expect.stringContaining(second.subject)]);
  });

  it('is still followed once Helm has pruned its revision', async () => {
    const app = await deployed(3);
    await app.kubectl('set', 'env', 'deployment/web', 'A=1');
    const run = await app.run('keep-live');
    for (const kept of ['2', '4']) {
      await app.fail('--history-max', '2');
      await app.helm('rollback', 'web', kept, '--history-max', '2');
    }
    expect(JSON.parse(await app.helm('history', 'web', '-o', 'json'))[0].revision).toBeGreaterThan(2);
    expect((await app.preflight({})).json.findings).toMatchObject([{ code: 'fix-undone', subject: `run ${run.id}` }]);
    await app.deploy();
    expect(findings(await app.explain())).toEqual(['warning fix-undone']);
  });

  it('that rolls back gives no null that Helm would render, and wants nothing of the bad deploy back', async () => {
    const app = await deployed(4);
    await app.deploy({ nodeSelector: { pool: 'gone' }, resources: { limits: { memory: '1Mi' } } });
    const { sourceChange } = await app.run('rollback', 'to=1');
    expect([sourceChange.values, sourceChange.remove]).toEqual([{ nodeSelector: null }, ['resources.limits.memory']]);
    expect(findings(await app.explain())).toEqual(['info fix-not-in-source']);
  });

  it('that rolls back to a rollback gives the values of the last good deploy', async () => {
    const app = await deployed(3);
    await app.deploy({ image: { tag: '1.5' } });
    await app.run('rollback', 'to=1');
    await app.deploy({ image: { tag: '1.6' } });
    expect((await app.run('rollback', 'to=3', '--dry-run')).lasting).toEqual({ values: { image: { tag: '1.4' } } });
  });

  it('leaves out what a later stage puts back', async () => {
    const run = await (await deployed(4)).run('window', '--dry-run');
    expect(run.lasting).toEqual({ values: { image: { tag: '1.10' } } });
  });

  it('that rolls back stops the same deploy, and lets a new one pass', async () => {
    const app = await deployed(3);
    const bad = { image: { tag: '1.5' }, replicaCount: 2 };
    await app.deploy(bad);
    const run = await app.run('rollback', 'to=1');
    expect(run.lasting).toEqual({ values: { image: { tag: '1.4' }, replicaCount: 1 } });
    expect(findings(await app.preflight(bad))).toEqual(['warning fix-undone']);
    expect(findings(await app.preflight({ ...bad, image: { tag: '1.6' } }))).toEqual(['info fix-replaced']);
    expect((await runConfirmed(['undo', run.id, '-n', app.namespace])).json).toMatchObject({ lasting: null });
    expect(findings(await app.explain())).toEqual([]);
  });
});
