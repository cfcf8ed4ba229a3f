import type { AlertSubject } from './alert.js';

type Named = AlertSubject['objects'][number];

/** Kubernetes cuts a generated name to this, and then adds five characters. */
const LONGEST_PREFIX = 58;

/** For each kind that a controller makes: the owner's kind, and what it adds to the owner's name. */
const GENERATED: Record<string, [kind: string, suffix: RegExp][]> = {
  Pod: [
    ['CronJob', /^-\d{8,}-[a-z\d]{5}$/],
    ['Deployment', /^-[a-z\d]{6,10}-[a-z\d]{5}$/],
    ['StatefulSet', /^-\d+$/],
    ['DaemonSet', /^-[a-z\d]{5}$/],
    ['Job', /^(-\d+)?-[a-z\d]{5}$/],
  ],
  ReplicaSet: [['Deployment', /^-[a-z\d]{6,10}$/]],
  Job: [['CronJob', /^-\d{8,}$/]],
};

/** Whether `owner` is this object, or would give this name to one that it makes. For an object that is gone. */
export function isNamedAfter(object: Omit<Named, 'apiVersion'>, owner: Omit<Named, 'apiVersion'>): boolean {
  if (object.kind === owner.kind) return object.name === owner.name;
  // A StatefulSet's claims are TEMPLATE-NAME-ORDINAL, and have no owner reference.
  if (object.kind === 'PersistentVolumeClaim')
    return (
      owner.kind === 'StatefulSet' &&
      /-\d+$/.test(object.name) &&
      object.name.replace(/-\d+$/, '').endsWith(`-${owner.name}`)
    );
  const suffix =
    Object.hasOwn(GENERATED, object.kind) && GENERATED[object.kind]!.find(([kind]) => kind === owner.kind)?.[1];
  if (!suffix) return false;
  if (object.name.startsWith(owner.name) && suffix.test(object.name.slice(owner.name.length))) return true;
  if (object.kind !== 'Pod' || object.name.length !== LONGEST_PREFIX + 5) return false;
  const prefix = object.name.slice(0, LONGEST_PREFIX);
  return [prefix, prefix.replace(/-[a-z\d]{0,10}$/, '')].some((cut) => cut === owner.name.slice(0, LONGEST_PREFIX));
}
