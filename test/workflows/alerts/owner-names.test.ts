import { expect, it } from 'vitest';
import { isNamedAfter } from '../../../src/workflows/alerts/owner-names.js';

const long = 'checkout-service-of-the-european-shop-with-long-name';
const named = (text) => ({ kind: text.split('/')[0], name: text.split('/')[1] });

it.each([
  ['Pod/web-5d9c7b6f4d-x2b4k', 'Deployment/web', true],
  ['Pod/web-api-5d9c7b6f4d-x2b4k', 'Deployment/web', false],
  ['Pod/web-5d9c7b6f4d-x2b4k', 'DaemonSet/web', false],
  ['Pod/web-agent-x2b4k', 'Deployment/web', false],
  ['Pod/web-5d9c7b6f4d-x2b4k', 'Service/web', false],
  ['Pod/db-12', 'StatefulSet/db', true],
  ['Pod/db-replica-0', 'StatefulSet/db', false],
  ['Pod/agent-x2b4k', 'DaemonSet/agent', true],
  ['Pod/report-29012345-x2b4k', 'CronJob/report', true],
  ['Job/report-29012345', 'CronJob/report', true],
  ['ReplicaSet/web-5d9c7b6f4d', 'Deployment/web', true],
  ['PersistentVolumeClaim/data-db-0', 'StatefulSet/db', true],
  ['PersistentVolumeClaim/data-db', 'StatefulSet/db', false],
  [`Pod/${`${long}-5d9c7b6f4d`.slice(0, 58)}x2b4k`, `Deployment/${long}`, true],
  ['Service/web', 'Service/web', true],
])('%s is named after %s: %s', (object, owner, expected) => {
  expect(isNamedAfter(named(object), named(owner))).toBe(expected);
});
