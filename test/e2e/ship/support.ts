import { chartOf, deployment } from '../../../lab/incidents/objects.js';
import { lab } from '../../support/lab.js';

/** A release in a new namespace, whose Deployment has been scaled by hand from 2 to 5. */
export async function scaledRelease(prefix) {
  const namespace = await lab.namespace(prefix);
  const chart = await chartOf(lab, 'web', '1.0.0', [deployment({ name: 'web' }, 'web:1')], {});
  await lab.helm(3, ['install', 'web', chart, '-n', namespace, '--disable-openapi-validation']);
  await lab.kubectl(['-n', namespace, 'scale', 'deployment/web', '--replicas=5']);
  return {
    namespace,
    name: `${namespace}/web`,
    fix: ['run', 'reapply', `${namespace}/web`, 'object=Deployment/web'],
    replicas: async () => (await lab.get(namespace, 'deployment/web')).spec.replicas,
  };
}
