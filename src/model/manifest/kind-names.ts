/** kubectl's abbreviations. They are not taken from discovery, since a record may name a kind that is no longer served. */
const KINDS = new Map(
  Object.entries({
    cj: 'CronJob',
    cm: 'ConfigMap',
    crds: 'CustomResourceDefinition',
    crd: 'CustomResourceDefinition',
    deploy: 'Deployment',
    ds: 'DaemonSet',
    ep: 'Endpoints',
    gitrepo: 'GitRepository',
    helmrepo: 'HelmRepository',
    hpa: 'HorizontalPodAutoscaler',
    hr: 'HelmRelease',
    ing: 'Ingress',
    ks: 'Kustomization',
    limits: 'LimitRange',
    netpol: 'NetworkPolicy',
    ns: 'Namespace',
    ocirepo: 'OCIRepository',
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

/** Those whose kind is `typed`, in any letter case. With none, those whose plural or short name it is. */
export function ofKind<Item>(
  typed: string,
  items: readonly Item[],
  namesOf: (item: Item) => { kind: string; plural?: string },
): Item[] {
  const word = typed.toLowerCase();
  const literal = items.filter((item) => namesOf(item).kind.toLowerCase() === word);
  if (literal.length > 0) return literal;
  return items.filter((item) => {
    const { kind, plural = pluralOf(kind) } = namesOf(item);
    return plural === word || kind === KINDS.get(word);
  });
}

/** As Kubernetes guesses it. */
function pluralOf(kind: string): string {
  const word = kind.toLowerCase();
  if (/[^aeiou]y$/.test(word)) return `${word.slice(0, -1)}ies`;
  return /(s|x|ch|sh)$/.test(word) ? `${word}es` : `${word}s`;
}
