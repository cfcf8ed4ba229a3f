import { expect, it } from 'vitest';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { argoCdIgnoreReason } from '../../../src/sources/argocd/ignore-differences.js';

const body = {
  metadata: { annotations: { 'a.b/c': 'x' } },
  spec: {
    containers: [
      { name: 'app', image: 'a' },
      { name: 'proxy', image: 'p' },
    ],
  },
};
const PROXY = 'spec.containers[name=proxy].image';
const ANNOTATION = 'metadata.annotations["a.b/c"]';

it.each([
  [{ jsonPointers: ['/spec/containers/1'] }, PROXY, true],
  [{ jsonPointers: ['/spec/containers/0/image'] }, PROXY, false],
  [{ jsonPointers: ['/metadata/annotations/a.b~1c'] }, ANNOTATION, true],
  [{ jsonPointers: ['spec'] }, PROXY, false],
  [{ jqPathExpressions: ['.spec.containers[]?.image'] }, PROXY, true],
  [{ jqPathExpressions: ['.spec.containers[] | select(.name == "proxy")'] }, PROXY, true],
  [{ jqPathExpressions: ['.spec.containers[] | select(.name != "proxy") | .image'] }, PROXY, false],
  [{ jqPathExpressions: ['.spec.containers[1].image'] }, PROXY, true],
  [{ jqPathExpressions: ['.metadata.annotations."a.b/c"'] }, ANNOTATION, true],
  [{ jqPathExpressions: ['.metadata.annotations["a.b/c"]'] }, ANNOTATION, true],
  [{ jqPathExpressions: ['.spec | repeat(.)'] }, PROXY, false],
  [{ jqPathExpressions: [''] }, PROXY, false],
  [{ managedFieldsManagers: ['tuner'] }, PROXY, true],
  [{ managedFieldsManagers: ['other'] }, PROXY, false],
  [{ group: '*', kind: '*', jsonPointers: ['/spec'] }, PROXY, true],
  [{ group: undefined, jsonPointers: ['/spec'] }, PROXY, false],
  [{ name: 'api', jsonPointers: ['/spec'] }, PROXY, false],
  [{ namespace: 'shop', name: 'web', jsonPointers: ['/spec'] }, PROXY, true],
])('%j on %s: %s', (rule, field, isIgnored) => {
  const object = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
  const edit = { object, path: parsePath(field), manager: 'tuner', bodies: [body] };
  expect(!!argoCdIgnoreReason([{ group: 'apps', kind: 'Deployment', ...rule }], edit)).toBe(isIgnored);
});
