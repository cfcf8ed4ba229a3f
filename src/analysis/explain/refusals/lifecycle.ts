import { formatTime, listOf, truncate } from '../../../base/words.js';
import { type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { placesIn } from './complaints.js';
import { couldNotRead, type LookupKind } from './lookup.js';
import { describeWanted, spellLive, whereToCorrect } from './origin.js';
import {
  namespaceOfWrite,
  type RefusalReading,
  type RefusalRule,
  type RefusedWrite,
  type Trace,
  whenText,
} from './refusal.js';

const CONDITION_LENGTH = 200;
const FINALIZERS =
  'A deletion waits until the controller behind each finalizer has cleaned up. Bring that controller back, and deploy again once the deletion is done. Removing a finalizer by hand skips the clean-up.';

/** Something that the write needs is missing, or on its way out. */
export const lifecycleRules: readonly RefusalRule[] = [
  whenText(/unable to create new content in namespace ([a-z\d-]+) because it is being terminated/, ([name]) =>
    beingDeleted(
      'Namespace',
      name!,
      'Nothing can be created in a namespace that is being deleted, and the deletion cannot be cancelled.',
    ),
  ),
  whenText(
    /([a-z\d.-]+) \S+ is forbidden: create not allowed while custom resource definition is terminating/,
    ([name]) =>
      beingDeleted(
        'CustomResourceDefinition',
        name!,
        'Someone deleted the CRD. That deletes every object of its kind, and no new one can be created.',
      ),
  ),
  whenText(/object is being deleted: \S+ (\S+) already exists/, ([name]) => ({
    code: 'object-rejected',
    problem: `an earlier ${name} is still being deleted`,
    cause: 'Its name stays taken until its finalizers are done.',
    advice: FINALIZERS,
    trace: traceOccupant,
  })),
  whenText(/Operation cannot be fulfilled on \S+ (?!sh\.helm\.release\.)\S+: the object has been modified/, () => ({
    code: 'object-rejected',
    problem: 'the write was based on an older version of the object',
    cause:
      'Either something else changed the object at the same moment, or the chart has a fixed metadata.resourceVersion.',
    advice: 'Deploy again. If the chart sets metadata.resourceVersion, remove that first.',
    trace: traceVersion,
  })),
  // Where it is the record that cannot be created, the release's own namespace is missing.
  whenText(/(?<!create: failed to create: )\bnamespaces ([a-z\d-]+) not found/, ([name]) =>
    missing(
      'Namespace',
      name!,
      "Create it, or correct the name in the values. --create-namespace creates only the release's own namespace.",
    ),
  ),
  whenText(/no PriorityClass with name (\S+) was found/, ([name]) => missing('PriorityClass', name!)),
  whenText(/RuntimeClass (\S+) not found/, ([name]) => missing('RuntimeClass', name!)),
  whenText(/error looking up service account [a-z\d-]+\/([a-z\d.-]+):/, ([name]) =>
    missing(
      'ServiceAccount',
      name!,
      "Create it, or correct the name in the values. A pre-install hook runs before the chart's own ServiceAccount exists.",
    ),
  ),
  whenText(/\b(cluster)?roles\.rbac\.authorization\.k8s\.io (\S+) not found/, ([cluster, name]) =>
    missing(cluster ? 'ClusterRole' : 'Role', name!),
  ),
];

function missing(
  kind: LookupKind,
  name: string,
  advice: string = 'Create it, or correct the name in the values.',
): RefusalReading {
  const subject = `${kind}/${name}`;
  return {
    code: 'object-rejected',
    problem: `${subject} did not exist`,
    cause: `The server accepts this object only if the ${kind} that it names exists.`,
    advice,
    async trace(write) {
      const { lookup, target } = write;
      const isNamespaced = kind === 'ServiceAccount' || kind === 'Role';
      const namespace = isNamespaced ? namespaceOfWrite(write) : undefined;
      if (isNamespaced && !namespace) return { subject };
      const found = await lookup.get(kind, name, namespace);
      if (found) return { subject, evidence: [`${subject} exists now.`], stands: false };
      const naming = placesIn(target?.wanted).filter(({ path, value }) => value === name && !path.includes('labels'));
      const asked = naming.slice(-1).map(({ path }) => describeWanted(path, write));
      if (found === undefined) return { subject, evidence: [...couldNotRead(subject).evidence, ...asked] };
      const others = kind.endsWith('Class') ? ((await lookup.list(kind)) ?? []).map((each) => refOf(each).name) : [];
      const choice = others.length > 0 ? ` The cluster has ${listOf(others)}.` : '';
      return { subject, evidence: [`${subject} still does not exist.${choice}`, ...asked], stands: true };
    },
  };
}

function beingDeleted(kind: LookupKind, name: string, cause: string): RefusalReading {
  const subject = `${kind}/${name}`;
  return {
    code: 'object-rejected',
    problem: `${subject} was being deleted`,
    cause,
    advice: `${FINALIZERS} The ${kind} must then be created again.`,
    async trace(write) {
      const live = await write.lookup.get(kind, name);
      if (live === undefined) return { subject, ...couldNotRead(subject) };
      if (!live)
        return {
          subject,
          evidence: [`${subject} is gone now.`],
          advice: `Create the ${kind} again, and deploy again.`,
          stands: true,
        };
      if (!isBeingDeleted(live)) return { subject, evidence: [`${subject} has been created again.`], stands: false };
      return { subject, evidence: describeDeletion(live, write), stands: true };
    },
  };
}

async function traceOccupant(write: RefusedWrite): Promise<Trace> {
  const { target, lookup } = write;
  if (!target || target.isUnread) return {};
  const { name, ref, live } = target;
  if (!live) return { evidence: [`${name} is gone now.`], stands: false };
  if (!isBeingDeleted(live)) return { evidence: [`${name} has been created again.`], stands: false };
  const pods = ref.kind === 'PersistentVolumeClaim' ? ((await lookup.list('Pod', ref.namespace)) ?? []) : [];
  const users = pods.filter((pod) =>
    listAt(pod, 'spec', 'volumes').some((each) => textAt(each, 'persistentVolumeClaim', 'claimName') === ref.name),
  );
  const held =
    users.length > 0
      ? [
          `It is deleted, perhaps with its data, once ${listOf(
            users.map((pod) => spellLive(pod, write)),
            3,
          )} no longer uses it.`,
        ]
      : [];
  return { evidence: [...describeDeletion(live, write), ...held], stands: true };
}

function traceVersion(write: RefusedWrite): Trace {
  const wanted = write.target?.wanted;
  if (!wanted) return {};
  if (!textAt(wanted, 'metadata', 'resourceVersion'))
    return { cause: 'Something else changed the object at the same moment.', advice: 'Deploy again.' };
  return {
    cause: 'The chart has a fixed metadata.resourceVersion, as a copy of kubectl get -o yaml does.',
    advice: `Remove it in ${whereToCorrect(write)}, and deploy again.`,
    stands: true,
  };
}

function isBeingDeleted(live: JsonObject): boolean {
  return textAt(live, 'metadata', 'deletionTimestamp') !== undefined;
}

function describeDeletion(live: JsonObject, write: RefusedWrite): string[] {
  const finalizers = listAt(live, 'metadata', 'finalizers').map(String);
  const waits = finalizers.length > 0 ? `, and waits for the finalizer ${listOf(finalizers)}` : '';
  const remaining = listAt(live, 'status', 'conditions')
    .filter(
      (each) => textAt(each, 'status') === 'True' && /Remaining|Failure|Terminating/.test(textAt(each, 'type') ?? ''),
    )
    .map((each) => `Its status says: ${truncate(write.masker.text(textAt(each, 'message') ?? ''), CONDITION_LENGTH)}`);
  return [
    `${spellLive(live, write)} was deleted at ${formatTime(textAt(live, 'metadata', 'deletionTimestamp'))}${waits}.`,
    ...remaining,
  ];
}
