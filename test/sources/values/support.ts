import { buildRevisions } from '../../../lab/builders/revision.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { setField } from '../../../src/model/manifest/fields.js';
import { findValues } from '../../../src/sources/values/find-values.js';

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

/** The values that give the first object these fields. */
export function valuesFor(source, fields, earlier = []) {
  const [rendered] = source.objects;
  const body = Object.entries(fields).reduce(
    (result, [path, value]) => setField(result, { path: parsePath(path), value }),
    rendered.body,
  );
  return findValues(source, [{ rendered, wanted: { ...rendered, body } }], earlier);
}
