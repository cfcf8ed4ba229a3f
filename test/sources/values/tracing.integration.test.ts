import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { Chart } from '../../../lab/value-tracing/chart.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { getField } from '../../../src/model/manifest/fields.js';
import { Revision } from '../../../src/sources/helm/revision.js';
import { runCommand } from '../../support/in-process.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { DEFAULTS, SUBCHART, TEMPLATES } from './shop-chart.js';
import { CONTAINER, objectOf, valuesFor } from './support.js';
import { EXPRESSION_VALUES, EXPRESSIONS, REFUSED } from './template-cases.js';

const chartOf = (values, files, dependencies = []) =>
  lab.folder({
    'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'app', version: '1.0.0', dependencies }),
    'values.yaml': JSON.stringify(values),
    ...files,
  });
const shopChart = () => chartOf(DEFAULTS, { ...TEMPLATES, ...SUBCHART }, [{ name: 'db', version: '1.0.0' }]);

describe.each(helmMajors)('Helm %i', (major) => {
  it('loses values that blame and explain then name', async () => {
    const [namespace, chart] = await Promise.all([lab.namespace('tracing'), shopChart()]);
    const deploy = (values) =>
      lab.helm(major, ['upgrade', '--install', 'web', chart, '-n', namespace, '--set', values]);
    await deploy('replicaCount=3,service.ranges={192.0.2.0/24},db.maxConnections=500');
    await deploy('retries=3');
    const blame = async (...words) => (await runCommand(['blame', `${namespace}/web`, ...words])).json.fields[0];

    const { stdout } = await kedge(['blame', `${namespace}/web`, 'Deployment/web', 'spec.replicas']);
    expect(stdout.replace(/\s+/g, ' ')).toContain(
      "The supplied value replicaCount went missing, so the chart's default applies; the chart's template confirms this.",
    );
    expect(JSON.parse((await kedge(['explain', `${namespace}/web`, '-o', 'json'])).stdout).findings).toContainEqual(
      expect.objectContaining({ code: 'field-dropped', cause: 'The supplied value service.ranges went missing.' }),
    );
    expect(await blame('ConfigMap/db', 'data')).toMatchObject({ values: ['db.maxConnections'], confidence: 'likely' });
    expect(await blame('Secret/web', 'data.password')).toMatchObject({ revision: 2, values: [], confidence: null });

    // The measurement takes a dry run's output for a record.
    const stored = await lab.get(namespace, 'secret/sh.helm.release.v1.web.v2');
    const record = JSON.parse(gunzipSync(Buffer.from(atob(stored.data.release), 'base64')).toString());
    const { revision } = new Chart(chart).render({ retries: 3 });
    const real = new Revision(revision.ref, Buffer.from(JSON.stringify(record)));
    expect([real.values, real.chartContent()]).toEqual([revision.values, revision.chartContent()]);
  });

  it('renders the expressions as the unit test expects', async () => {
    const data = EXPRESSIONS.map(
      (_, index) => `  e${index}: {{ include "app/templates/_${index}" . | replace "<no value>" "" | toJson }}`,
    );
    const chart = await chartOf(EXPRESSION_VALUES, {
      'templates/all.yaml': ['apiVersion: v1', 'kind: ConfigMap', 'metadata: {name: all}', 'data:', ...data].join('\n'),
      ...Object.fromEntries(EXPRESSIONS.map(([source], index) => [`templates/_${index}`, source])),
    });
    const [{ body }] = parseManifest(await lab.helm(major, ['template', chart]), 'helm');
    expect(Object.values(body.data)).toEqual(EXPRESSIONS.map(([, text]) => text));
  });
});

it('has Helm refuse the templates that Kedge refuses', async () => {
  for (const source of REFUSED) {
    const chart = await chartOf(EXPRESSION_VALUES, { 'templates/t.yaml': `# ${source}` });
    expect((await lab.tryHelm(4, ['template', chart])).code, source).toBe(1);
  }
});

it('finds values with which Helm renders a hotfix', async () => {
  const chart = new Chart(await shopChart());
  const source = chart.render({ password: 'fixed' });
  const fields = {
    'spec.replicas': 4,
    [`${CONTAINER}.image`]: 'acme/web:1.10',
    [`${CONTAINER}.env[name=DEBUG]`]: { name: 'DEBUG', value: '1' },
  };
  const { values } = valuesFor(source, fields, [], objectOf(source, 'Deployment'));
  const { body } = objectOf(chart.render(values), 'Deployment');
  expect(Object.keys(fields).map((path) => getField(body, parsePath(path)))).toEqual(Object.values(fields));
});
