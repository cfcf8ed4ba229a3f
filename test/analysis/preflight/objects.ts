import { deployment, service } from '../../support/objects.js';

export const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
export const web = (container = {}, spec = {}, pod = {}) => {
  const body = deployment(pod, container);
  return { ...body, spec: { ...body.spec, ...spec } };
};
export const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
export const quota = (hard) => object('v1', 'ResourceQuota', 'team', { spec: { hard } });
export const front = (spec = {}) => service({ type: 'ClusterIP', selector: { app: 'web' }, ...spec });
export const fromLogin = (key, optional = false) => ({
  env: [{ name: key, valueFrom: { secretKeyRef: { name: 'login', key, optional } } }],
});
export const fromSettings = { envFrom: [{ configMapRef: { name: 'settings' } }] };
export const hook = (body, annotations = {}) => ({
  ...body,
  metadata: { ...body.metadata, annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade', ...annotations } },
});
export const leftOver = { 'helm.sh/hook-delete-policy': 'hook-failed' };
export const claim = (spec = {}) =>
  object('v1', 'PersistentVolumeClaim', 'data', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  });
export const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 20 },
});
export const widget = ({ namespace }, spec) => object(`${namespace}.example.com/v1`, 'Widget', 'w', { spec });

export const pod = (container = {}) => object('v1', 'Pod', 'probe', { spec: web(container).spec.template.spec });
export const job = (container = {}, pod = {}) =>
  object('batch/v1', 'Job', 'seed', {
    spec: { template: { spec: web(container, {}, { restartPolicy: 'Never', ...pod }).spec.template.spec } },
  });
export const limitRange = (limit) =>
  object('v1', 'LimitRange', 'bounds', { spec: { limits: [{ type: 'Container', ...limit }] } });
