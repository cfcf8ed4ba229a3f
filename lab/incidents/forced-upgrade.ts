import type { Lab } from '../lab.js';
import { PodLab } from '../pod-lab.js';
import { chartOf, configMap, deployment, type Metadata, service, volumeClaim } from './objects.js';
import {
  confirm,
  failureOf,
  liveImage,
  pipelineFor,
  type Refused,
  setStatus,
  type StagedRelease,
  type StageOptions,
} from './staging.js';

/** Its `upgrade` is without force. */
export interface ForcedUpgrade extends StagedRelease {
  oldImage: string;
  newImage: string;
  /** This Helm's flags for replacing objects. */
  forceFlags: string[];
  /** The objects that the server refuses to replace. */
  blocked: string[];
}

const release = 'agones';
const claim = 'agones-logs';
const services = { 'agones-allocator': 'LoadBalancer', 'agones-controller': 'ClusterIP', 'agones-ping': 'NodePort' };
const imageOf = (version: string): string => `registry.example.com/agones/controller:${version}`;

/** Revision 1, and an upgrade that force would break: on the Services in Kubernetes 1.18, else on a bound claim. */
async function prepareForcedUpgrade(lab: Lab, options: StageOptions): Promise<ForcedUpgrade> {
  const { minor } = JSON.parse(await lab.kubectl(['get', '--raw', '/version'])) as { minor: string };
  const withClaim = minor !== '18';
  // Helm 4 refuses force together with server-side apply.
  const clientSide = options.helm === 4 ? ['--server-side=false'] : [];
  const pipeline = pipelineFor(lab, options, release);
  await pipeline.deploy(await agonesChart(lab, '1.8.0', withClaim), clientSide);
  if (withClaim) await bindClaim(lab, options.namespace);

  return {
    ...(await pipeline.next(await agonesChart(lab, '1.9.0', withClaim))),
    oldImage: imageOf('1.8.0'),
    newImage: imageOf('1.9.0'),
    forceFlags: options.helm === 4 ? ['--force-replace', ...clientSide] : ['--force'],
    blocked: withClaim ? [`PersistentVolumeClaim/${claim}`] : Object.keys(services).map((name) => `Service/${name}`),
  };
}

/** Revision 2 was forced and failed, yet every object but the blocked ones is new. */
export async function stageForcedUpgrade(lab: Lab, options: StageOptions): Promise<ForcedUpgrade & Refused> {
  const staged = await prepareForcedUpgrade(lab, options);
  const expected = staged.blocked.includes(`PersistentVolumeClaim/${claim}`)
    ? /failed to replace object: PersistentVolumeClaim .* spec is immutable after creation/
    : /spec\.clusterIP: Invalid value: "": field is immutable && failed to replace object: Service/;
  const error = failureOf(await staged.upgrade(staged.forceFlags), expected);
  const image = await liveImage(lab, options.namespace, 'agones-controller');
  confirm('the failed upgrade still changes the Deployment', image === staged.newImage);
  return { ...staged, error };
}

function agonesChart(lab: Lab, version: string, withClaim: boolean): Promise<string> {
  const named = (name: string): Metadata => ({ name, labels: { 'helm.sh/chart': `agones-${version}` } });
  return chartOf(lab, 'agones', version, [
    configMap(named('agones-settings'), { sidecarTag: version }),
    deployment(named('agones-controller'), imageOf(version)),
    ...Object.entries(services).map(([name, type]) => service(named(name), { app: 'agones-controller' }, type)),
    ...(withClaim ? [volumeClaim(named(claim))] : []),
  ]);
}

/** Waits for the volume controller, or in a lab without one plays its half. */
async function bindClaim(lab: Lab, namespace: string): Promise<void> {
  const controller = 'kube-controller-manager';
  const object = `persistentvolumeclaim/${claim}`;
  if (lab instanceof PodLab) {
    await lab.kubectl(['-n', namespace, 'wait', object, '--for=jsonpath={.status.phase}=Bound', '--timeout=2m']);
    return;
  }
  const patch = JSON.stringify({
    metadata: { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { volumeName: `${namespace}-${claim}` },
  });
  await lab.kubectl(['-n', namespace, 'patch', object, `--field-manager=${controller}`, '--patch', patch]);
  await setStatus(lab, controller, namespace, object, { phase: 'Bound', capacity: { storage: '1Gi' } });
}
