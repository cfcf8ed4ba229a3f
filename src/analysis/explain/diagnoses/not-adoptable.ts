import { unique } from '../../../base/collections.js';
import { hasCode, KedgeError } from '../../../base/errors.js';
import { commandLine, formatTime, listOf } from '../../../base/words.js';
import { managersOf } from '../../../model/field-ownership/managed-fields.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { lastKey } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import { lackingMarks, otherOwner, type ReleaseName } from '../../../model/release/marks.js';
import { resolveObject } from '../../../platform/kube/resolve-object.js';
import { type Adoptability, judgeAdoption } from '../../../sources/helm/adoption.js';
import { errorsOfType, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import { readLive } from '../../../sources/helm/live-objects.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import { nameObject } from '../../drift/drift-report.js';
import type { Drift } from '../../drift/judge.js';
import { takesOwnership } from '../../drift/writer.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';

/** A live object that a release wants and is not marked as having. */
export interface Unadopted {
  ref: ObjectRef;
  live: JsonObject;
  verdict: Adoptability;
}

export const notAdoptable = perRelease({
  codes: {
    'not-adoptable':
      "An object that the chart renders exists without the release's ownership marks, or with another release's.",
  },
  async observe(seen, observer): Promise<Unadopted[]> {
    const { release } = seen;
    const taken = seen.objects.filter(({ live }) => live && !release.isUninstalled && otherOwner(live, release));
    const wanted = [...taken, ...(await readCandidates(seen, observer)), ...(await readPasted(seen, observer))];
    const unmarked = wanted.flatMap(({ ref, live }) =>
      live && lackingMarks(live, release).length > 0 ? [[identityOf(ref), { ref, live }] as const] : [],
    );
    return Promise.all(
      [...new Map(unmarked).values()].map(async (object) => ({
        ...object,
        verdict: await judgeAdoption(observer.cluster, object, release, false),
      })),
    );
  },
  diagnose: (seen, found) =>
    found.map((object) => {
      const { release } = seen;
      const name = nameObject(object.ref, seen);
      const blocked = describeUnadopted(object, name, release, !isPending(release.newest.status));
      const isRecorded = seen.objects.some(({ ref }) => identityOf(ref) === identityOf(object.ref));
      return isRecorded && otherOwner(object.live, release)
        ? { ...blocked, ...describeTaken(object, name, seen) }
        : blocked;
    }),
});

/** No drift can be repaired through this release while the object is another's. */
export function isInTakenObject({ object: { live } }: Drift, { release }: Observation): boolean {
  return live !== undefined && otherOwner(live, release) !== undefined;
}

/** Helm checks the marks only of objects that are new to the release, as one at another API version is. */
export function isNewTo(recorded: readonly ManifestObject[], home: string): (object: ManifestObject) => boolean {
  const key = ({ ref }: ManifestObject): string => `${ref.apiVersion} ${identityOf(ref, home)}`;
  const known = new Set(recorded.map(key));
  return (object) => !known.has(key(object));
}

type Reading = { ref: ObjectRef; live?: JsonObject };

async function readCandidates(seen: Observation, { cluster }: Observer): Promise<Reading[]> {
  const { candidate, objects, release } = seen;
  if (!candidate || takesOwnership(release, seen.deployer)) return [];
  const recorded = objects.map((object) => object.recorded);
  const added = await readLive(cluster, release.namespace, candidate.filter(isNewTo(recorded, release.namespace)));
  const problem = added.find((object) => object.problem && !object.unserved)?.problem;
  if (problem) throw problem;
  return added;
}

async function readPasted({ pastedError, release }: Observation, { scope, cluster }: Observer): Promise<Reading[]> {
  if (!pastedError) return [];

  const errors = errorsOfType(parseHelmErrors(pastedError), 'not-importable').filter((error) =>
    error.release === undefined ? scope.single : error.release === release.name,
  );
  const readings: Reading[] = [];
  for (const { object, why } of errors) {
    // Releases in several namespaces may share the name.
    const home = /release-namespace\W* must (?:be set to|equal) \W*([a-z\d-]+)/.exec(why)?.[1];
    if (home !== undefined && home !== release.namespace) continue;
    try {
      const ref = await resolveObject(cluster, object.namespace ?? release.namespace, `${object.kind}/${object.name}`);
      readings.push({ ref, live: await cluster.get(ref) });
    } catch (error) {
      if (!hasCode(error, 'ambiguous')) throw error;
      throw new KedgeError('ambiguous', error.message, {
        hint: 'The rendered manifest says which is meant. To check one, use the kedge CLI in a terminal.',
      });
    }
  }
  return readings;
}

/** `repairable` is false while no runbook can run on the release. */
export function describeUnadopted(
  { ref, live, verdict }: Unadopted,
  name: string,
  release: ReleaseName,
  repairable: boolean,
): Conclusion {
  const owner = otherOwner(live, release);
  const marks = lackingMarks(live, release).map(({ path, value }) => {
    const actual = getField(live, path);
    return `${lastKey(path)} is ${formatValue(actual)}, and must be ${value}.`;
  });
  const writers = unique(managersOf(live).flatMap((entry) => (entry.subresource ? [] : [entry.manager])));
  const created = formatTime(textAt(live, 'metadata', 'creationTimestamp'));
  const flags = [`${ref.kind}/${ref.name}`, ...(ref.namespace ? ['-n', ref.namespace] : []), '--overwrite'];
  const annotations = [`release-name=${release.name}`, `release-namespace=${release.namespace}`];
  const byHand = [
    commandLine(['kubectl', 'annotate', ...flags, ...annotations.map((each) => `meta.helm.sh/${each}`)]),
    commandLine(['kubectl', 'label', ...flags, 'app.kubernetes.io/managed-by=Helm']),
  ];
  return {
    code: 'not-adoptable',
    severity: 'critical',
    subject: name,
    summary: `The deploy fails before it changes anything: ${name} already exists, and is not marked as this release's.`,
    cause: whyUnadopted(verdict, owner),
    evidence: [
      ...marks,
      `It was created at ${created}${writers.length > 0 ? `, and written by ${listOf(writers)}` : ''}.`,
      ...(verdict.refusal && !verdict.listedBy ? [verdict.refusal.message] : []),
    ],
    remedies:
      repairable && !verdict.refusal
        ? [{ runbook: 'adopt-object', inputs: { object: name }, label: 'Adopt into the release' }]
        : [],
    advice:
      verdict.refusal?.hint ??
      `${repairable ? 'Adopt it only if the chart is meant to manage this object' : `If the chart is meant to manage this object: ${byHand.join(' && ')}`}. The deploy then overwrites its values, and a later rollback or uninstall deletes it.`,
  };
}

function whyUnadopted(verdict: Adoptability, owner: ReleaseName | undefined): string {
  if (verdict.listedBy) return `Release ${verdict.listedBy} has it too.`;
  if (owner) return `Its Helm annotations name release ${owner.namespace}/${owner.name}.`;
  return 'Helm takes over an existing object only if it has the ownership label and annotations of the release.';
}

function describeTaken({ live, verdict }: Unadopted, name: string, seen: Observation): Partial<Conclusion> {
  const owner = otherOwner(live, seen.release)!;
  const label = `${owner.namespace}/${owner.name}`;
  return {
    severity: verdict.listedBy ? 'critical' : 'warning',
    summary: verdict.listedBy
      ? `${name} is in release ${verdict.listedBy} too: each release's upgrade can overwrite it or delete it.`
      : `${name} is in this release's record, but is marked as part of ${label}, which could take it over.`,
    cause: `Its Helm annotations name release ${label}. Helm does not check these annotations on an object that is already in its record.`,
    advice: verdict.refusal?.hint ?? `Release ${label} does not list it, so the annotations can be corrected.`,
  };
}
