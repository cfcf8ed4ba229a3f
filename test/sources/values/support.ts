import { buildRevisions } from '../../../lab/builders/revision.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { setField } from '../../../src/model/manifest/fields.js';
import { findValues } from '../../../src/sources/values/find-values.js';
import { Renderer } from '../../../src/sources/values/renderer.js';
import { Budget } from '../../../src/sources/values/templates/budget.js';
import { UNKNOWN } from '../../../src/sources/values/templates/go-values.js';
import { DEFAULTS, TEMPLATES } from './shop-chart.js';

export const deployment = (container = {}, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { ...spec, template: { spec: { containers: [{ name: 'web', ...container }] } } },
});
export const service = (spec) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec });
export const CONTAINER = 'spec.template.spec.containers[name=web]';

export function renderingOf(spec) {
  const [revision] = buildRevisions({ namespace: 'shop', name: 'web' }, [spec]);
  return { revision, values: revision.values, objects: parseManifest(revision.manifest, 'test') };
}

let renderings = 0;

/** The shop chart with these values. Whatever Kedge cannot render differs each time, as it may with Helm. */
export function shop(values = {}, chart = {}) {
  const { revision } = renderingOf({ defaults: DEFAULTS, templates: TEMPLATES, values, ...chart });
  const renderer = new Renderer(revision, new Budget(100_000));
  const texts = renderer.templates.map((name) => `---\n# Source: ${name}\n${renderer.render(name, values).text}\n`);
  const manifest = texts.join('').replaceAll(UNKNOWN, `random${++renderings}`);
  return { revision, values, objects: parseManifest(manifest, 'test') };
}

export const objectOf = ({ objects }, kind) => objects.find(({ ref }) => ref.kind === kind);

/** The values that give one object these fields. By default it is the first. */
export function valuesFor(source, fields, earlier = [], rendered = source.objects[0]) {
  const body = Object.entries(fields).reduce(
    (result, [path, value]) => setField(result, { path: parsePath(path), value }),
    rendered.body,
  );
  return findValues(source, [{ rendered, wanted: { ...rendered, body } }], earlier);
}
