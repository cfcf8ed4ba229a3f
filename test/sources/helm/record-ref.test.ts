import { expect, it } from 'vitest';
import { toRecordRef } from '../../../src/sources/helm/record-ref.js';

const [installed, created, written, later] = [1, 2, 3, 4].map((month) => `2026-0${month}-01T00:00:00Z`);
const byHelm = { manager: 'Helm', time: written, fieldsV1: { 'f:data': { 'f:release': {} } } };
const labelling = { manager: 'kubectl-label', time: later, fieldsV1: { 'f:metadata': {} } };

function record(label, managedFields) {
  const labels = { name: 'web', version: '2', ...(label && { modifiedAt: String(Date.parse(label) / 1000) }) };
  const metadata = { name: 'sh.helm.release.v1.web.v2', creationTimestamp: created, labels, managedFields };
  return toRecordRef({ kind: 'Secret', metadata });
}

it.each([
  ['the write of its content, where the label came down from the install', installed, [byHelm], written],
  ['no write that left its content alone', installed, [byHelm, labelling], written],
  ['its label, where no write is on record', installed, [], installed],
  ['its creation, where it has neither', undefined, [], created],
])('dates a record by %s', (_, label, managedFields, time) => {
  expect(record(label, managedFields).modifiedAt).toBe(Date.parse(time));
});

it('keeps the time of its creation out of what a plan copies', () => {
  expect(record(installed, []).createdAt).toBe(Date.parse(created));
  expect({ ...record(installed, []) }).not.toHaveProperty('createdAt');
});
