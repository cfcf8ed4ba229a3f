import { groupBy } from '../../base/collections.js';
import { likeliestFirst } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { dig, isObject, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { objectName } from '../health/workload.js';
import { newClaimsOf } from './pods/next-pods.js';
import type { Predicted, Rehearsal } from './rehearsal.js';

const BENEFIT = 'check that new claims can get a volume';

/** The server accepts a claim of a class that does not exist, and it stays Pending. */
export async function predictUnboundClaims({ dryRuns, pods, facts }: Rehearsal): Promise<Predicted[]> {
  const ofManifest = dryRuns
    .filter(({ target, rejection }) => isKind(target.ref, 'PersistentVolumeClaim') && !target.live && !rejection)
    .map(({ target }) => ({ name: target.name, claim: target.sent }));
  const ofPods = pods
    .filter(({ starts }) => starts !== 'never')
    .flatMap(async (next) => {
      const kind = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
      const coming = newClaimsOf(next);
      const existing = coming.length > 0 ? await facts.list(kind, next.ref.namespace, BENEFIT) : [];
      const fresh = coming.filter((claim) => existing && !existing.map(objectName).includes(objectName(claim)));
      const ephemeral = listAt(next.pod, 'spec', 'volumes')
        .map((volume) => dig(volume, 'ephemeral', 'volumeClaimTemplate'))
        .filter(isObject);
      return [...fresh, ...ephemeral].map((claim) => ({ name: next.name, claim }));
    });
  const claims = [...ofManifest, ...(await Promise.all(ofPods)).flat()].filter(
    ({ claim }) => !textAt(claim, 'spec', 'volumeName'),
  );
  if (claims.length === 0) return [];
  const classes = await facts.listAfter({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' }, undefined, BENEFIT);
  if (!classes) return [];
  const isServed = (name: string | undefined): boolean =>
    classes.some((each) => (name === undefined ? isDefault(each) : objectName(each) === name));
  const unserved = groupBy(
    claims.filter(({ claim }) => !isServed(classOf(claim))),
    ({ claim }) => classOf(claim),
  );
  // A volume made by hand needs no class object, only the same class name.
  const volumes =
    unserved.size > 0 && (await facts.listAfter({ apiVersion: 'v1', kind: 'PersistentVolume' }, undefined, BENEFIT));
  if (!volumes) return [];
  const free = volumes.filter((volume) => textAt(volume, 'status', 'phase') !== 'Bound');
  return [...unserved].flatMap(([name, group]): Predicted[] => {
    if (free.some((volume) => (classOf(volume) ?? '') === (name ?? ''))) return [];
    const users = listOf([...new Set(group.map((each) => each.name))], 3);
    // Some clusters give such claims a volume by other means.
    if (!name) return [`${users} will wait for a volume: no StorageClass applies, and no PersistentVolume is free.`];
    return [
      {
        code: 'reference-missing',
        severity: 'critical',
        subject: `StorageClass/${name}`,
        summary: `${users} will get no volume: StorageClass/${name} does not exist.`,
        cause:
          'The claim stays Pending, and so does every pod that mounts it. No free PersistentVolume has that class either.',
        evidence: [
          `The cluster's classes are: ${listOf(likeliestFirst(name, classes.map(objectName)), 10) || 'none'}.`,
        ],
        advice: "Correct the class in the values before you deploy: a claim's class cannot be changed afterwards.",
      },
    ];
  });
}

function classOf(object: JsonObject): string | undefined {
  return (
    textAt(object, 'metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class') ??
    textAt(object, 'spec', 'storageClassName')
  );
}

function isDefault(storageClass: JsonObject): boolean {
  return ['', 'beta.'].some(
    (stage) =>
      textAt(storageClass, 'metadata', 'annotations', `storageclass.${stage}kubernetes.io/is-default-class`) === 'true',
  );
}
