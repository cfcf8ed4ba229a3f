const ADVICE: Record<string, string> = {
  Service:
    'Do not delete the Service: it would lose its IPs and node ports. Add one under a new name, and move its clients.',
  PersistentVolumeClaim:
    'Do not delete the claim: that can destroy its data. Add one under a new name, and copy the data.',
  Deployment:
    'If the change is meant, give the Deployment a new name, so that Helm creates it in place of the old one, or re-create it.',
  StatefulSet:
    'If the change is meant, re-create the StatefulSet: kubectl delete --cascade=orphan leaves its pods running. Its claims keep their size until you grow them.',
  Job: 'If the change is meant, delete the Job, which then runs again. To end this for good, give it a new name in each revision, or make it a hook.',
};

const CONTENT = 'Running pods keep the old content until they restart.';
const RIGHTS = 'Its subjects lack these rights for a moment.';

/** The kinds that can be made anew without losing data or an address. */
const EFFECTS: Record<string, string> = {
  Deployment:
    'Where old and new pods can run side by side, the old ones are orphaned and serve until the new ones are ready. Otherwise the plan warns of downtime.',
  DaemonSet: 'Where its selector allows, its pods are orphaned and keep running. Otherwise the plan warns of downtime.',
  StatefulSet:
    'Its claims are kept. Where its selector allows, its pods are orphaned (--cascade=orphan) and keep running.',
  Job: 'The Job then runs again, so check that this is safe. To end this for good, give it a new name in each revision, or make it a hook.',
  ConfigMap: CONTENT,
  Secret: CONTENT,
  RoleBinding: RIGHTS,
  ClusterRoleBinding: RIGHTS,
  StorageClass: 'Existing volumes stay as they are; only new ones follow the change.',
  PriorityClass: 'Running pods keep their priority.',
  IngressClass: 'Its Ingresses have no class for a moment.',
  RuntimeClass: 'Running pods are not affected.',
  CSIDriver: 'Mounted volumes are not affected.',
};

/** How to make a change that the server does not allow in place. No runbook re-creates what a controller deploys. */
export function replacementAdvice(kind: string, byController: boolean = false): string {
  const byHand = Object.hasOwn(ADVICE, kind)
    ? ADVICE[kind]!
    : `If the change is meant, the ${kind} must be created anew, under another name or in a maintenance window.`;
  return recreationEffect(kind) && !byController
    ? `${byHand} While the newest revision is the one that failed on it, the recreate runbook can re-create it.`
    : byHand;
}

/** What the recreate runbook does to an object's users. Undefined for a kind for which it is not offered. */
export function recreationEffect(kind: string): string | undefined {
  return Object.hasOwn(EFFECTS, kind) ? EFFECTS[kind] : undefined;
}
