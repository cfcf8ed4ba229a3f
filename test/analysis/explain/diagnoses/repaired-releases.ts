import { deployment, service } from '../../../support/objects.js';

export const ip = '192.0.2.1';
export const has = { objects: [service({ loadBalancerIP: ip })], values: { service: { loadBalancerIP: ip } } };
export const lacks = { objects: [service()] };
export const failed = { status: 'failed', description: 'Upgrade "web" failed: context deadline exceeded' };
export const signed = (title, id) => ({ description: `Kedge ${title}, run ${id}, asked by alice, approved by bob` });
export const restored = { ...has, ...signed('restore-field@1.1.0', 'r1') };
export const running = (tag, rest = {}) => ({
  objects: [deployment({ containers: [{ name: 'web', image: `example/web:${tag}` }] })],
  values: { image: { tag } },
  ...rest,
});
