import { listOf } from '../../base/words.js';
import { dig, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { aboutPod, containersOf } from './containers.js';
import { eventsAbout, standingEvent } from './events.js';
import { DEADLINE_MS, PATIENCE_MS, type Symptom } from './health.js';
import type { Circumstances } from './snapshot.js';
import { missingConfig } from './start-symptoms.js';
import { conditionOf, createdAt, isTerminating, objectName } from './workload.js';

/** The scheduler's reasons, in plain words. */
const OBSTACLES: [RegExp, string][] = [
  [/Insufficient ([\w./-]*\w)/g, 'too little free $1'],
  [/Too many pods/g, 'too many pods'],
  [/untolerated taint|that the pod didn't tolerate/g, 'a taint that it does not tolerate'],
  [/didn't match (Pod's )?node (affinity|selector)/g, 'its node selector or affinity'],
  [/anti-affinity rules/g, 'pod anti-affinity'],
  [/didn't match pod affinity/g, 'pod affinity'],
  [/topology spread constraints/g, 'its topology spread constraints'],
  [/didn't have free ports/g, 'a host port that is taken'],
  [/volume node affinity conflict|PersistentVolume's node affinity/g, 'a volume that is tied to other nodes'],
  [/were unschedulable/g, 'cordoned nodes'],
  [/no nodes available/g, 'a cluster without nodes'],
];

export function claimsOf(pod: JsonObject): string[] {
  return listAt(pod, 'spec', 'volumes').flatMap((volume) => {
    if (dig(volume, 'ephemeral')) return [`${objectName(pod)}-${textAt(volume, 'name')}`];
    return textAt(volume, 'persistentVolumeClaim', 'claimName') ?? [];
  });
}

/** Why a pod has no node. */
export function schedulingSymptom(pod: JsonObject, circumstances: Circumstances): Symptom | undefined {
  const { now, quote, pods } = circumstances;
  if (textAt(pod, 'spec', 'nodeName') || containersOf(pod).length > 0) return undefined;
  const events = eventsAbout(pod, circumstances.events);
  const condition = conditionOf(pod, 'PodScheduled', 'False');
  if (condition?.reason === 'SchedulingGated') return undefined;
  const message = textAt(condition, 'message') ?? standingEvent(events, ['FailedScheduling'], ['Scheduled'])?.message;
  const evidence = message ? [aboutPod(pod, quote(message))] : [];
  if (!message || /persistentvolumeclaim|persistent volumes to bind|VolumeBinding/i.test(message)) {
    const symptom = claimSymptom(pod, message, circumstances);
    if (symptom) return { ...symptom, evidence: [...evidence, ...symptom.evidence] };
  }
  if (!message && !condition) return undefined;

  const reasons = (message ?? '').split(' preemption:')[0]!;
  const obstacles = OBSTACLES.flatMap(([pattern, words]) => [
    ...new Set([...reasons.matchAll(pattern)].map((match) => words.replace('$1', match[1] ?? ''))),
  ]);
  const scaleUp = standingEvent(events, ['TriggeredScaleUp', 'Nominated'], ['NotTriggerScaleUp', 'FailedScaleUp']);
  const refusal = standingEvent(events, ['NotTriggerScaleUp', 'FailedScaleUp'], ['TriggeredScaleUp']);
  const roomIsComing =
    !!scaleUp ||
    !!textAt(pod, 'status', 'nominatedNodeName') ||
    (pods.some(isTerminating) && /Insufficient|anti-affinity|free ports|spread|Too many/.test(reasons));
  return {
    reason: 'unschedulable',
    decisive: !roomIsComing && condition?.reason !== 'SchedulerError',
    overdue: now - createdAt(pod) > DEADLINE_MS,
    summary: `the pod fits on no node${obstacles.length > 0 ? `, because of ${quote(listOf(obstacles))}` : ''} (Pending, Unschedulable)`,
    evidence: [
      ...evidence,
      ...[scaleUp, refusal].flatMap((event) => (event ? aboutPod(pod, quote(event.message)) : [])),
    ],
  };
}

/** A claim is unbound for a while in every first install. Its own events say whether it will stay so. */
function claimSymptom(pod: JsonObject, message: string | undefined, circumstances: Circumstances): Symptom | undefined {
  const { now, quote, events } = circumstances;
  const [, gone, how] =
    /persistentvolumeclaim "([\w.-]{1,253})" (not found|is being deleted)/.exec(message ?? '') ?? [];
  if (gone) {
    const culprit = `PersistentVolumeClaim/${gone}`;
    const summary = `the pod needs ${culprit}, which ${how === 'not found' ? 'does not exist' : how}`;
    return { reason: 'volume', decisive: true, culprit, summary, evidence: [] };
  }
  const ofClaims = claimsOf(pod).map((claim) =>
    events.filter(({ kind, name }) => kind === 'PersistentVolumeClaim' && name === claim),
  );
  const latest = (...reasons: string[]): (typeof events)[number] | undefined =>
    ofClaims.map((each) => standingEvent(each, reasons, ['ProvisioningSucceeded'])).find(Boolean);
  const failure = latest('ProvisioningFailed', 'FailedBinding', 'VolumeMismatch');
  if (!failure && !message) return undefined;
  const said = failure ?? latest('ExternalProvisioning');
  const claims = (said ? [said.name] : claimsOf(pod)).map((name) => `PersistentVolumeClaim/${name}`);
  const storageClass = /storageclass\S* "([\w.-]{1,253})" not found/.exec(failure?.message ?? '')?.[1];
  const culprit = storageClass && `StorageClass/${storageClass}`;
  return {
    reason: 'volume',
    decisive:
      (!!failure && !/time(d ?)?out|deadline ?exceeded|try again/i.test(failure.message)) ||
      /persistent volumes to bind/.test(message ?? ''),
    overdue: now - createdAt(pod) > PATIENCE_MS,
    culprit,
    summary: `no volume is bound to ${listOf(claims) || "the pod's claim"}${culprit ? `, since ${culprit} does not exist` : ''} (Pending${failure ? `, ${failure.reason}` : ''})`,
    evidence: said ? [`${claims[0]}: ${quote(said.message)}`] : [],
  };
}

/** Why a pod that has a node has no containers yet. Only events tell. */
export function setupSymptom(pod: JsonObject, circumstances: Circumstances): Symptom | undefined {
  const { now, quote, pods } = circumstances;
  const hasBegun = containersOf(pod).some(({ status }) => !dig(status, 'state', 'waiting') || status.restartCount);
  if (hasBegun || textAt(pod, 'status', 'phase') !== 'Pending') return undefined;
  const events = eventsAbout(pod, circumstances.events);
  const later = ['Pulling', 'Pulled', 'Created', 'Started'];
  // "Unable to attach or mount volumes" follows each failure, and says less.
  const specific = events.filter(({ message }) => !message.startsWith('Unable to '));
  const mount = [specific, events]
    .map((each) => standingEvent(each, ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'], later))
    .find(Boolean);
  const failure = mount ?? standingEvent(events, ['FailedCreatePodSandBox', 'NetworkNotReady'], later);
  if (!failure) return undefined;
  const { message, reason } = failure;
  const common = { overdue: now - createdAt(pod) > PATIENCE_MS, evidence: [aboutPod(pod, quote(message))] };
  if (!mount) return { ...common, reason: 'cannot-start', summary: `the node cannot set up the pod (${reason})` };
  const missing = missingConfig(message);
  const key = /references non-existent (?:config|secret) key: ([\w.-]{1,253})/.exec(message)?.[1];
  if (missing || key) {
    const summary = `the pod mounts ${missing?.what ?? `the key ${key}, which its Secret or ConfigMap does not have`} (${reason})`;
    return { ...common, reason: 'missing-config', decisive: true, culprit: missing?.culprit, summary };
  }
  // The rollout keeps the old pod until the new one is ready, and the new one needs the old one's volume.
  const users = /already used by pod\(s\) (.+)/.exec(message)?.[1]?.split(/[, ]+/) ?? [];
  const holder = pods.find((other) => users.includes(objectName(other)) && !isTerminating(other));
  return {
    ...common,
    reason: 'volume',
    decisive: !!holder || /hostPath type check failed/.test(message),
    summary: holder
      ? `the pod needs a volume that Pod/${objectName(holder)} holds on another node (Multi-Attach)`
      : `the pod cannot mount a volume (${reason})`,
  };
}
