import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';

export interface Named {
  kind: string;
  name: string;
  namespace?: string;
}

/** An object that warnings may be about, or whose pods they may be about. */
export interface WarningOwner extends Named {
  /** The names of a StatefulSet's claim templates. */
  claims?: string[];
}

/** An object that another one made. */
export interface Dependent extends Named {
  owner: Named;
}

/** Kubernetes draws generated names from these characters. */
const RANDOM = '[bcdfghjklmnpqrstvwxz2456789]';
const HASH = `${RANDOM}{5,10}`;
/** A longer start of a pod's name is cut, to leave room for five random characters. */
const LONGEST_START = 58;

/** By the owner's kind: what follows its name in the names of what it makes. */
const SUFFIXES: Record<string, Record<string, string>> = {
  Deployment: { ReplicaSet: HASH, Pod: `${HASH}-${RANDOM}{5}` },
  Rollout: { ReplicaSet: HASH, Pod: `${HASH}-${RANDOM}{5}` },
  ReplicaSet: { Pod: `${RANDOM}{5}` },
  DaemonSet: { Pod: `${RANDOM}{5}` },
  StatefulSet: { Pod: '\\d+' },
  Job: { Pod: `(\\d{1,5}-)?${RANDOM}{5}` },
  CronJob: { Job: '\\d{8,}', Pod: `\\d{8,}-(\\d+-)?${RANDOM}{5}` },
};
const PATTERNS = new Map(
  Object.entries(SUFFIXES).flatMap(([owner, made]) =>
    Object.entries(made).map(([kind, suffix]) => [`${owner}/${kind}`, new RegExp(`^${suffix}$`)] as const),
  ),
);
const CUT_SUFFIX = new RegExp(`^(${RANDOM}|[\\d-]){5,16}$`);

export function toWarningOwner(body: JsonObject, home: string): WarningOwner {
  const { kind, name, namespace = home } = refOf(body);
  const templates = listAt(body, 'spec', 'volumeClaimTemplates');
  return { kind, name, namespace, claims: templates.map((template) => textAt(template, 'metadata', 'name') ?? '') };
}

export function keyOfNamed({ namespace, kind, name }: Named): string {
  return `${namespace}/${kind}/${name}`;
}

/** The owner that is the subject, or else the one that made it. It goes by names, since the subject may be gone. */
export function findOwner<Owner extends WarningOwner>(subject: Named, owners: readonly Owner[]): Owner | undefined {
  const near = owners.filter(({ namespace }) => namespace === subject.namespace);
  return (
    near.find(({ kind, name }) => kind === subject.kind && name === subject.name) ??
    near.filter((owner) => isMadeBy(subject, owner)).sort((a, b) => b.name.length - a.name.length)[0]
  );
}

function isMadeBy({ kind, name }: Named, owner: WarningOwner): boolean {
  if (kind === 'PersistentVolumeClaim' && owner.kind === 'StatefulSet') {
    const stem = /^(.*)-\d+$/.exec(name)?.[1] ?? '';
    return owner.claims?.some((claim) => stem === `${claim}-${owner.name}`) ?? stem.endsWith(`-${owner.name}`);
  }
  const pattern = PATTERNS.get(`${owner.kind}/${kind}`);
  const start = `${owner.name}-`.slice(0, kind === 'Pod' && owner.kind !== 'StatefulSet' ? LONGEST_START : undefined);
  if (!pattern || !name.startsWith(start)) return false;
  const suffix = name.slice(start.length);
  return pattern.test(suffix) || (kind === 'Pod' && name.length === LONGEST_START + 5 && CUT_SUFFIX.test(suffix));
}

/** The owners, and the workloads that they or an operator's resource among them have made. */
export function withDependents(owners: readonly WarningOwner[], dependents: readonly Dependent[]): WarningOwner[] {
  const all = new Map(owners.map((owner) => [keyOfNamed(owner), owner]));
  for (let size = 0; size < all.size;) {
    size = all.size;
    for (const { owner, ...made } of dependents)
      if (all.has(keyOfNamed(owner)) && !all.has(keyOfNamed(made))) all.set(keyOfNamed(made), made);
  }
  return [...all.values()];
}
