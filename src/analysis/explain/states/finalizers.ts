import { formatTime, listOf } from '../../../base/words.js';
import { type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';

/** Kubernetes' own finalizers. Removing one by hand leaves behind what it waits for. */
const WAITS_FOR: Record<string, string> = {
  'kubernetes.io/pvc-protection': 'A pod still uses the claim: kubectl describe pvc names it under "Used By".',
  'kubernetes.io/pv-protection': 'A claim is still bound to the volume.',
  'service.kubernetes.io/load-balancer-cleanup':
    "The cloud provider has not deleted the load balancer yet: read the Service's events.",
  'customresourcecleanup.apiextensions.k8s.io': "Objects of the CRD's kind are still there: look at their finalizers.",
  foregroundDeletion: 'What the object owns, such as its pods, must be deleted first.',
};

const OF_A_CONTROLLER =
  'Find out why its controller does not remove the finalizer. Remove it by hand only if that controller will never run again.';

export function describeHeld(name: string, live: JsonObject): string {
  const finalizers = finalizersOf(live);
  const holder = finalizers.length > 0 ? `, and waits for the finalizer ${listOf(finalizers)}` : '';
  return `${name} has been deleting since ${formatTime(textAt(live, 'metadata', 'deletionTimestamp'))}${holder}.`;
}

export function adviseOnHeld(lives: readonly JsonObject[]): string {
  const advice = lives
    .flatMap(finalizersOf)
    .map((name) => (Object.hasOwn(WAITS_FOR, name) ? WAITS_FOR[name] : OF_A_CONTROLLER));
  return [...new Set(advice)].join(' ');
}

function finalizersOf(live: JsonObject): string[] {
  return listAt(live, 'metadata', 'finalizers').map(String);
}
