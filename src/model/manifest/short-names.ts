/** kubectl's abbreviations. They are not taken from discovery, since a record may name a kind that is no longer served. */
const KINDS = new Map(
  Object.entries({
    cj: 'CronJob',
    cm: 'ConfigMap',
    crd: 'CustomResourceDefinition',
    deploy: 'Deployment',
    ds: 'DaemonSet',
    ep: 'Endpoints',
    hpa: 'HorizontalPodAutoscaler',
    ing: 'Ingress',
    limits: 'LimitRange',
    netpol: 'NetworkPolicy',
    ns: 'Namespace',
    pc: 'PriorityClass',
    pdb: 'PodDisruptionBudget',
    po: 'Pod',
    pv: 'PersistentVolume',
    pvc: 'PersistentVolumeClaim',
    quota: 'ResourceQuota',
    rs: 'ReplicaSet',
    sa: 'ServiceAccount',
    sc: 'StorageClass',
    sts: 'StatefulSet',
    svc: 'Service',
  }),
);

/** Ask only when no kind goes by that name itself. */
export function kindAbbreviatedAs(shortName: string): string | undefined {
  return KINDS.get(shortName);
}
