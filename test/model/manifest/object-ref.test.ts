import { describe, expect, it } from 'vitest';
import { findObject, parseObject } from '../../../src/model/manifest/object-ref.js';

const objects = [
  ['apps/v1', 'Deployment'],
  ['v1', 'Service'],
  ['serving.knative.dev/v1', 'Service'],
  ['v1', 'Endpoints'],
  ['networking.k8s.io/v1', 'Ingress'],
  ['networking.k8s.io/v1', 'NetworkPolicy'],
  ['gateway.networking.k8s.io/v1', 'Gateway'],
  ['v1', 'ResourceQuota'],
  ['example.com/v1', 'Quota'],
].map(([apiVersion, kind]) => ({ ref: { apiVersion, kind, name: 'web' } }));
const find = (text) => findObject(text, objects, 'shop', 'The release').ref;

describe('an object as a person types it', () => {
  it.each([
    ['Deploy/web', 'apps/v1 Deployment'],
    ['deployments/web', 'apps/v1 Deployment'],
    ['deployment.apps/web', 'apps/v1 Deployment'],
    ['shop/DEPLOYMENTS.Apps/web', 'apps/v1 Deployment'],
    ['SVC/web', 'v1 Service'],
    ['services.serving.knative.dev/web', 'serving.knative.dev/v1 Service'],
    ['endpoints/web', 'v1 Endpoints'],
    ['ingresses/web', 'networking.k8s.io/v1 Ingress'],
    ['networkpolicies/web', 'networking.k8s.io/v1 NetworkPolicy'],
    ['gateways/web', 'gateway.networking.k8s.io/v1 Gateway'],
    ['quota/web', 'example.com/v1 Quota'],
  ])('%s is %s', (text, expected) => {
    const { apiVersion, kind } = find(text);
    expect(`${apiVersion} ${kind}`).toBe(expected);
  });

  it('offers the near match under a short name too', () => {
    expect(() => find('deploy/wbe')).toThrow(expect.objectContaining({ hint: 'Did you mean Deployment/web?' }));
  });

  it.each(['secret', 'secrets', 'Secrets'])('knows %s/login for a Secret, so that its values are masked', (kind) => {
    expect(parseObject(`${kind}/login`).kind).toBe('Secret');
  });
});
