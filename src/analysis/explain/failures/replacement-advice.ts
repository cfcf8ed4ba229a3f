const ADVICE: Record<string, string> = {
  Service:
    'Do not delete the Service: it would lose its IPs and node ports. Add one under a new name, and move its clients.',
  PersistentVolumeClaim:
    'Do not delete the claim: that can destroy its data. Add one under a new name, and copy the data.',
  Deployment:
    'If the change is meant, give the Deployment a new name, so that Helm creates it in place of the old one.',
  StatefulSet:
    'If the change is meant, plan to re-create the StatefulSet: kubectl delete --cascade=orphan leaves its pods running.',
  Job: 'If the change is meant, give the Job a new name in each revision, or make it a hook.',
};

/** How to make a change that the server does not allow in place. */
export function replacementAdvice(kind: string): string {
  return Object.hasOwn(ADVICE, kind)
    ? ADVICE[kind]!
    : `If the change is meant, the ${kind} must be created anew, under another name or in a maintenance window.`;
}
