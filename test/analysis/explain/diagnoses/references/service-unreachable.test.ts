import { buildAttempt, buildObservation } from '../../../../../lab/builders/observation.js';
import { serviceUnreachable } from '../../../../../src/analysis/explain/diagnoses/references/service-unreachable.js';
import { suspectServices } from '../../../../../src/analysis/explain/references/suspect-services.js';
import { configMap, deployment, service } from '../../../../support/objects.js';
import { byFlux, errors, failedUpgrade, withMetadata } from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

const http = { name: 'http', containerPort: 8080 };
const web = (labels = { app: 'web' }, container = {}, spec = {}) => {
  const body = deployment({}, { ports: [http], ...container }, labels);
  return { ...body, spec: { ...body.spec, ...spec } };
};
const front = (selector = { app: 'web' }, targetPort = 'http', spec = {}) =>
  service({ selector, ports: [{ name: 'http', port: 80, targetPort }], ...spec });
const pod = (labels = { app: 'web' }, { ports = [http], ready = 'True' } = {}) => ({
  metadata: { name: 'web-1', uid: '1', labels },
  spec: { containers: [{ name: 'web', ports }] },
  status: { conditions: [{ type: 'Ready', status: ready }] },
});
const rolling = (body) => ({ ...body, status: { replicas: 2, updatedReplicas: 1 } });
const named = (name, body) => withMetadata(body, { name });
const history = (...revisions) => ({
  revisions: revisions.map((each) => (Array.isArray(each) ? { objects: each } : each)),
});
const good = [front(), web()];
const twoPorts = (name) =>
  front(undefined, undefined, {
    ports: [
      { name: 'http', port: 80, targetPort: 'http' },
      { name, port: 81, targetPort: name },
    ],
  });

async function suspect(spec) {
  if (!/failed/.test(spec.revisions.at(-1).status)) {
    const seen = await buildObservation(spec);
    return [seen, suspectServices(seen, seen.objects)];
  }
  const { seen, attempt } = await buildAttempt(spec);
  return [seen, suspectServices(seen, attempt.objects)];
}

/** `pods: null` stands for pods that may not be listed. */
async function diagnose({ pods = [pod()], ...spec }) {
  const [seen, suspects] = await suspect(spec);
  return serviceUnreachable.diagnose(
    seen,
    suspects.map((each) => ({ ...each, pods: pods ?? undefined, unserved: new Set() })),
  );
}

const mistyped = history(
  { objects: good, values: { target: 'web' } },
  { objects: [front({ app: 'shop' }), web()], values: { target: 'shop' } },
);
const versioned = { app: 'web', version: '2' };
const relabelled = {
  ...history(
    [front({ app: 'web', version: '1' }), web({ app: 'web', version: '1' })],
    [front(versioned), web(versioned)],
  ),
  applied: [front(versioned), rolling(web(versioned))],
};
const restore = (field) => `restore-field object=Service/web field=${field} from=1`;

// prettier-ignore
itReports(diagnose, {
  'a selector that a value changed': [mistyped, { subject: 'Service/web', severity: 'critical', outage: true, summary: 'Outage: Service/web now matches no pods.', cause: says('Revision 2', "Service's selector", 'value target changed'), evidence: says('selects app=shop', 'Deployment/web makes pods with app=web'), remedies: ['rollback to=1', restore('spec.selector')] }],
  'the revision that began it, and the smaller fix first once others followed': [history(good, [front({ app: 'shop' }), web()], [front({ app: 'shop' }), web(undefined, { image: 'web:2' })]), { cause: says('Revision 2'), remedies: [restore('spec.selector'), 'rollback to=1'], rulesOut: [{ inputs: { to: 2 } }, { inputs: { to: 3 } }] }],
  'a label that the pods lost': [history([front({ app: 'web', tier: 'front' }), web({ app: 'web', tier: 'front' })], [front({ app: 'web', tier: 'front' }), web()]), { outage: true, cause: says("the pods' labels"), evidence: says('no label tier'), remedies: ['rollback to=1'] }],
  'that before the old pods are gone': [{ ...history([front(versioned), web(versioned)], [front(versioned), web()]), applied: [front(versioned), rolling(web())], pods: [pod(versioned)] }, { severity: 'warning', summary: says('once the rollout ends') }],
  'a workload that was renamed and relabelled': [{ ...history(good, [front(), named('shop', web({ app: 'shop' }))]), pods: [] }, { outage: true, evidence: says('Deployment/shop') }],
  'a first install that never matched': [history([front({ app: 'wbe' }), web()]), { summary: 'Outage: Service/web matches no pods.', cause: says('Every stored revision'), remedies: [] }],
  'a hand edit, with the drift as its evidence': [{ ...history(good), edits: [{ object: 'Service/web', field: 'spec.selector', value: { app: 'shop' } }] }, { cause: says('outside Helm', 'kubectl-edit'), remedies: ['reapply object=Service/web field=spec.selector.app'], explains: [{ code: 'live-drift', subject: 'Service/web spec.selector.app' }, { code: 'ownership-conflict', subject: 'Service/web' }] }],
  'one fix for an edit of two labels': [{ ...history([front(versioned), web(versioned)]), edits: [{ object: 'Service/web', field: 'spec.selector', value: { app: 'x', version: 'x' } }] }, { remedies: ['reapply object=Service/web field=spec.selector'] }],
  'a failed upgrade that changed only the Service': [failedUpgrade(errors.selector, { from: good, to: [front({ app: 'shop' }), web({ app: 'shop' })], applied: [front({ app: 'shop' }), web()] }), { outage: true, cause: says('Revision 2', 'have not been updated'), remedies: ['rollback to=1'] }],
  'a stalled rollout whose ready pods are all old': [{ ...relabelled, pods: [pod({ app: 'web', version: '1' }), pod(versioned, { ready: 'False' })] }, { summary: 'Outage: Service/web matches no ready pods.', remedies: ['rollback to=1'] }],
  'a port name that the pods lost': [{ ...history(good, [front(), web(undefined, { ports: [{ ...http, name: 'web' }] })]), pods: [] }, { outage: true, summary: says('port http, which no pod has'), cause: says("the pods' ports"), evidence: says('only web (8080)') }],
  'a port name that never existed': [history([front(undefined, 'https'), web()]), { outage: true }],
  'a number that moved away from the declared port, as probable': [history([front(undefined, 8080), web()], [front(undefined, 80), web()]), { severity: 'warning', summary: says('port 80', 'probably'), remedies: ['rollback to=1', restore('spec.ports')] }],
  'a lost metrics port as info': [history([twoPorts('metrics'), web(undefined, { ports: [http, { name: 'metrics', containerPort: 9090 }] })], [twoPorts('metrics'), web()]), { severity: 'info', remedies: [] }],
  'that the pods could not be listed': [{ ...mistyped, pods: null }, { outage: true, evidence: says('could not be listed') }],
  'no repair of a record that Flux owns': [byFlux(mistyped), { remedies: [], advice: says('Flux'), summary: omits('Flux') }],
});

// prettier-ignore
itIsQuietAbout(async (spec) => (await suspect(spec))[1], {
  'a Service that reaches its pods, without a request': history(good),
  'an ExternalName': history(good, [front({ app: 'shop' }, 80, { type: 'ExternalName' }), web()]),
  'no selector': history(good, [front({}), web()]),
  "an operator's pods": history([named('db', front({ cluster: 'db' }, 5432)), ...good]),
  'a Service alone': history([front()]),
  'a component that was switched off': history(good, [front()]),
  'zero replicas': history(good, [front({ app: 'shop' }), web(undefined, {}, { replicas: 0 })]),
  'a number that was never declared': history([front(undefined, 3000), web()]),
  'a number that is no longer declared': history([front(undefined, 8080), web()], [front(undefined, 8080), web(undefined, { ports: [] })]),
  "a number in the container's arguments": history([front(undefined, 8080), web()], [front(undefined, 81), web(undefined, { args: ['--listen=:81'] })]),
  'a number in a ConfigMap': history([front(undefined, 8080), web()], [front(undefined, 81), web(), configMap({ conf: 'listen 81;' })]),
  'a port for a feature that is off': history([twoPorts('grpc'), web()]),
  "a headless Service's port": history([front(undefined, 'peers', { clusterIP: 'None' }), web()]),
  "Argo Rollouts' hash": { ...history(good), edits: [{ object: 'Service/web', field: 'spec.selector.rollouts-pod-template-hash', value: '5d8f', by: 'rollouts-controller' }] },
  'one pod of a StatefulSet': history([front({ app: 'web', 'statefulset.kubernetes.io/pod-name': 'web-0' }), web()]),
  "a leader's label": history([front({ app: 'web', 'vault-active': 'true' }), web()]),
  'replicas that a chart leaves off': history([front({ app: 'web', part: 'main' }), named('read', front({ app: 'web', part: 'read' })), web({ app: 'web', part: 'main' })]),
  'an ordinary rollout': { ...history(good, [front(), web(undefined, { image: 'web:2' })]), applied: [front(), rolling(web())] },
  'an uninstall': history(good, { objects: [front({ app: 'shop' }), web()], status: 'uninstalling' }),
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'pods of another release': { ...mistyped, pods: [pod(), pod({ app: 'shop' })] },
  'pods that match and are not ready': { ...mistyped, pods: [pod({ app: 'shop' }, { ready: 'False' })] },
  'an election that no pod has won': { ...history(good, [front({ app: 'web', role: 'leader' }), web()]), pods: [pod({ app: 'web', role: 'follower' })] },
  "an injected sidecar's port": { ...history([front(undefined, 'proxy'), web()]), pods: [pod(undefined, { ports: [{ name: 'proxy' }] })] },
  'a rollout with one new pod ready': { ...relabelled, pods: [pod({ app: 'web', version: '1' }), pod(versioned)] },
  'a guess that no pod can confirm': { ...history([front({ app: 'wbe' }), web()]), pods: null },
});
