import { expect, it } from 'vitest';
import { fluxIgnoreReason } from '../../../src/sources/flux/drift-rules.js';

const object = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
const metadata = { labels: { tier: 'front' }, annotations: { team: 'shop' } };

function isIgnored(rule, live = { metadata }) {
  const helmRelease = { spec: { driftDetection: { ignore: [{ paths: ['/spec/replicas'], ...rule }] } } };
  return !!fluxIgnoreReason(helmRelease, { object, path: ['spec', 'replicas'], bodies: [live, { metadata }] });
}

it.each([
  [{}, true],
  [{ paths: [''] }, true],
  [{ paths: ['/spec/template'] }, false],
  [{ target: { kind: '(Deployment|StatefulSet)', group: 'apps', version: 'v1' } }, true],
  [{ target: { kind: 'Deploy' } }, false],
  [{ target: { name: '(' } }, false],
  [{ target: { namespace: 'other' } }, false],
  [{ target: { labelSelector: 'tier in (front, back),!canary' } }, true],
  [{ target: { labelSelector: 'tier!=front' } }, false],
  [{ target: { labelSelector: 'tier is front' } }, false],
  [{ target: { annotationSelector: 'team=shop' } }, true],
])('%j: %s', (rule, expected) => {
  expect(isIgnored(rule)).toBe(expected);
});

it.each(['labels', 'annotations'])('honours an opt-out in the %s, in any letter case', (map) => {
  expect(
    isIgnored({ paths: [] }, { metadata: { [map]: { 'helm.toolkit.fluxcd.io/driftDetection': 'Disabled' } } }),
  ).toBe(true);
});
