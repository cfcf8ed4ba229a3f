const ADVICE: Record<string, string> = {
  Service:
    'Do not delete the Service: it would lose its IPs and node ports. Add one under a new name, and move its clients.',
  PersistentVolumeClaim:
    'Do not delete the claim: that can destroy its data. Add one under a new name, and copy the data.',
  Deployment:
    'If the change is intended, give the Deployment a new name, so that Helm creates it in place of the old one, or re-create it.',
  StatefulSet:
    'If the change is intended, re-create the StatefulSet: kubectl delete --cascade=orphan leaves its pods running. Its claims keep their size until you grow them.',
  Job: 'If the change is intended, delete the Job, which then runs again. To prevent this in future, give it a new name in each revision, or make it a hook.',
};

const CONTENT = 'Running pods keep the old content until they restart.';
const RIGHTS = 'Its users and service accounts lose these permissions for a moment.';

/** The kinds that can be made anew without losing data or an address. */
const EFFECTS: Record<string, string> = {
  Deployment:
    'If old and new pods can run side by side, the old ones are orphaned and keep serving until the new ones are ready. Otherwise the plan warns of downtime.',
  DaemonSet: 'If its selector allows, its pods are orphaned and keep running. Otherwise the plan warns of downtime.',
  StatefulSet:
    'Its claims are kept. If its selector allows, its pods are orphaned (--cascade=orphan) and keep running.',
  Job: 'The Job then runs again, so check that this is safe. To prevent this in future, give it a new name in each revision, or make it a hook.',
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
    : `If the change is intended, the ${kind} must be created again, under another name or in a maintenance window.`;
  return recreationEffect(kind) && !byController
    ? `${byHand} The recreate runbook can do that, as long as the newest revision is the one that failed on this object.`
    : byHand;
}

/** What the recreate runbook does to an object's users. Undefined for a kind for which it is not offered. */
export function recreationEffect(kind: string): string | undefined {
  return Object.hasOwn(EFFECTS, kind) ? EFFECTS[kind] : undefined;
}
