import { attempt, KedgeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { formatObject, refOf } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import { lackingMarks, type ReleaseName } from '../../model/release/marks.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import { judgeAdoption } from '../../sources/helm/adoption.js';
import { type HelmError, type HelmErrorOf, unquoted } from '../../sources/helm/helm-error.js';
import { metOldHookObject } from '../../sources/helm/hook-errors.js';
import { listReleases } from '../../sources/helm/list-releases.js';
import { isPending } from '../../sources/helm/record-ref.js';
import { hasFailed, isRecordedIn } from '../../sources/helm/recorded-error.js';
import { stateErrorOf } from '../../sources/helm/state-errors.js';
import { readHealth, readRemains } from '../health/read-health.js';
import { isTerminating } from '../health/workload.js';
import { describeUnadopted } from './diagnoses/not-adoptable.js';
import type { Observation } from './observation/observation.js';
import { clusterLookup } from './refusals/lookup.js';
import { tracePasted } from './refusals/refused-writes.js';
import { adviseOnHeld, describeHeld } from './states/finalizers.js';
import { adviseOnHook, problemEvidence } from './states/hook-words.js';
import { describeWarnings, isEventOf, readWarnings } from './states/past-warnings.js';

/** The one release, with or without a record, that a pasted error is about. */
export interface ErrorSite extends ReleaseName {
  cluster: Cluster;
  optional: OptionalReads;
  masker: Masker;
  now: Date;
  /** Undefined when it has no record. */
  seen: Observation | undefined;
}

/** What the cluster shows now. It replaces those parts of the error's meaning, and adds its evidence. */
export interface Checked extends Partial<Pick<Conclusion, 'cause' | 'advice' | 'evidence' | 'remedies'>> {
  /** Kedge looked for the cause, and it is not there any more. */
  isGone?: boolean;
}

const EVENT_LIFE_MS = 3_600_000;

/** Looks for the cause of an error that no finding accounts for. Where it cannot look, it claims nothing. */
export async function checkError(error: HelmError, site: ErrorSite): Promise<Checked> {
  const checked = await attempt(check(error, site));
  return checked instanceof KedgeError
    ? { evidence: [`Kedge could not check it in the cluster: ${checked.message}`] }
    : checked;
}

function gone(proof: string, advice: string = 'Deploy again.'): Checked {
  return { isGone: true, evidence: [proof], advice };
}

async function check(error: HelmError, site: ErrorSite): Promise<Checked> {
  const { seen } = site;
  if (error.type === 'not-importable') return checkMarks(error, site);
  if (error.type === 'no-matches') return checkApi(error, site);
  if (error.type === 'operation-in-progress')
    return seen && isPending(seen.release.newest.status) ? {} : gone('No revision is pending.');
  const refused = await checkRefusal(error, site);
  if (refused) return refused;
  switch (stateErrorOf(error)) {
    case 'no-such-revision':
      return {
        evidence: seen && [
          `The revisions that are kept: ${listOf(
            seen.release.history.map(({ number }) => number),
            20,
          )}.`,
        ],
      };
    case 'no-release':
      return seen ? checkPresent(seen) : findElsewhere(site);
    case 'no-deployed-releases':
      return seen ? checkDeployed(seen) : findElsewhere(site);
    case 'name-in-use':
      return seen
        ? {}
        : gone('No release in this namespace uses the name.', 'Install again, or use helm upgrade --install.');
    case 'uninstall-failed':
      return findHeld(unquoted(error.text), site);
    case 'hook':
    case 'timeout':
      return seen ? checkOvertaken(error, seen) : readTraces(unquoted(error.text), site);
    default:
      return seen ? checkOvertaken(error, seen) : {};
  }
}

async function checkRefusal(error: HelmError, site: ErrorSite): Promise<Checked | undefined> {
  const { seen, cluster, optional } = site;
  if (metOldHookObject(error.text)) return undefined;
  const obstacle = await tracePasted(error, { ...site, lookup: clusterLookup(cluster, optional) });
  if (!obstacle) return undefined;
  const { cause, evidence, advice, remedies, stands } = obstacle;
  const overtaken = seen && !stands ? checkOvertaken(error, seen) : {};
  if (stands === false) return { isGone: true, evidence, advice: 'Deploy again.', ...overtaken };
  // A runbook runs on a release.
  return { cause, evidence, advice, remedies: seen ? remedies : [], ...overtaken };
}

/** The error of an earlier revision needs no fix once a deploy has succeeded. A rollback proves nothing. */
function checkOvertaken(error: HelmError, { history }: Observation): Checked {
  const revisions = history.map(({ revision }) => revision);
  const newest = revisions.at(-1);
  if (newest?.status !== 'deployed' || !/^(Upgrade|Install) complete$/.test(newest.description)) return {};
  if (!revisions.some((revision) => hasFailed(revision) && isRecordedIn(revision, error))) return {};
  return {
    advice: `Revision ${newest.number} has been deployed since. There is nothing to do unless the error comes back.`,
  };
}

async function checkMarks({ object }: HelmErrorOf<'not-importable'>, site: ErrorSite): Promise<Checked> {
  const { cluster, namespace } = site;
  const ref = await resolveObject(cluster, object.namespace ?? namespace, `${object.kind}/${object.name}`);
  const [name, live] = [formatObject(ref, namespace), await cluster.get(ref)];
  if (!live) return gone(`${name} no longer exists.`);
  if (lackingMarks(live, site).length === 0) return gone(`${name} is marked as this release's.`);
  const verdict = await judgeAdoption(cluster, { ref, live }, site, false);
  const { cause, evidence, advice } = describeUnadopted({ ref, live, verdict }, name, site, false);
  return { cause, evidence, advice };
}

async function checkApi(
  { kind, apiVersion, manifest }: HelmErrorOf<'no-matches'>,
  { cluster, seen }: ErrorSite,
): Promise<Checked> {
  if (await cluster.discovery.resource(apiVersion, kind)) return gone(`It serves ${kind} at ${apiVersion}.`);
  const isStored = seen?.objects.some(({ ref }) => ref.kind === kind && ref.apiVersion === apiVersion);
  if (manifest === 'current' && seen?.baseline && !isStored) {
    return gone(
      `Revision ${seen.baseline.number} has no ${kind} at ${apiVersion}.`,
      'Deploy again, with a chart that uses an API version which the cluster serves.',
    );
  }
  const served = (await cluster.discovery.find(kind)).map((resource) => resource.apiVersion);
  return served.length > 0
    ? {
        cause: `The cluster serves ${kind} only at ${listOf(served)}.`,
        advice: 'Use a chart version that renders one of those.',
      }
    : {
        cause: `The cluster serves no ${kind} at all: its CRD is not installed, or the kind was removed from Kubernetes.`,
        advice:
          'Install the CRD first, or turn off that part of the chart. A CRD in templates/ is created too late for objects of the same release.',
      };
}

function checkPresent({ release }: Observation): Checked {
  return {
    evidence: [`Release ${release.label} exists on ${release.clusterName}.`],
    advice: `If it was not deployed since, Helm looked in another namespace or cluster, or for a revision that is not kept. Pass -n ${release.storageNamespace}, and check the kube context.`,
  };
}

function checkDeployed({ release }: Observation): Checked {
  const deployed = release.history.findLast(({ status }) => status === 'deployed');
  const advice = `Deploy again. If Helm still refuses, it looks in another namespace or cluster: pass -n ${release.storageNamespace}, and check the kube context.`;
  return deployed ? gone(`Revision ${deployed.number} is deployed.`, advice) : {};
}

/** Helm deletes the record although objects are left. Helm 4 names them, and with Helm 3 they are mostly of these kinds. */
async function findHeld(plain: string, site: ErrorSite): Promise<Checked> {
  const { cluster, namespace, optional } = site;
  const benefit = 'say what blocks an uninstall';
  const named = [...plain.matchAll(/resource (\w+)\/([a-z\d-]*)\/(\S+) still exists/g)].map(
    async ([, kind, home, name]) => {
      const ref = await resolveObject(cluster, home || namespace, `${kind}/${name}`);
      return optional.read(cluster.get(ref), `get ${(await cluster.resourceOf(ref)).plural}`, benefit);
    },
  );
  const usual = (named.length > 0 ? [] : ['PersistentVolumeClaim', 'Service']).map(async (kind) => {
    const resource = await cluster.resourceOf({ apiVersion: 'v1', kind });
    return optional.read(cluster.list(resource, { namespace }), `list ${resource.plural}`, benefit);
  });
  const held = (await Promise.all([...named, ...usual]))
    .flat()
    .filter((live): live is JsonObject => !!live && isTerminating(live) && lackingMarks(live, site).length === 0);
  if (held.length === 0) return {};
  const names = held.map((live) => formatObject(refOf(live), namespace));
  return {
    cause: `Helm asked to delete ${listOf(names)}, but that has not finished.`,
    evidence: held.map((live, index) => describeHeld(names[index]!, live)),
    advice: `${adviseOnHeld(held)} Until it is gone, a new install would take it over and then lose it.`,
  };
}

async function findElsewhere({ cluster, name }: ErrorSite): Promise<Checked> {
  const [other, ...more] = (await listReleases(cluster, undefined, name)).releases;
  if (!other) return {};
  return {
    evidence: [`A release of that name is in namespace ${listOf([other, ...more].map(({ namespace }) => namespace))}.`],
    advice: 'If you mean that one, give Helm its namespace with -n. Adding --install here would make a second copy.',
  };
}

/** An install that `--atomic` uninstalled leaves no record, but its hooks and events stay. */
async function readTraces(plain: string, site: ErrorSite): Promise<Checked> {
  const { cluster, namespace, masker, now } = site;
  const job = /\bjob (\S+) failed|\bJob\/[a-z\d-]+\/(\S+) not ready|name: (\S+), kind: Job/
    .exec(plain)
    ?.slice(1)
    .find(Boolean);
  if (job) {
    const ref = { apiVersion: 'batch/v1', kind: 'Job', namespace, name: job };
    const live = await site.optional.read(cluster.get(ref), 'get jobs', 'say what happened to a hook');
    const options = { ...site, logs: true };
    const health = await (live ? readHealth(cluster, live, options) : readRemains(cluster, ref, options));
    const [problem] = health?.problems ?? [];
    if (problem)
      return {
        cause: `In Job/${job}, ${problem.summary}.`,
        evidence: problemEvidence({ health }),
        advice: `${adviseOnHook({ ref, live, health })} Once the cause is fixed, install again.`.trim(),
      };
  }
  const recent = (await readWarnings(site, namespace))?.filter(({ last }) => now.getTime() - last < EVENT_LIFE_MS);
  if (!recent) return {};
  const named = [...plain.matchAll(/resource (\w+)\/[a-z\d-]*\/(\S+) not ready/g)].map(([, kind, name]) => ({
    kind: kind!,
    name: name!,
  }));
  const own = recent.filter((event) => named.some((owner) => isEventOf(event, owner)));
  if (own.length > 0 || named.length > 0) return { evidence: describeWarnings(own, masker) };
  if (recent.length === 0) return { evidence: ['The namespace has no warning event from the last hour.'] };
  const alike = recent.filter(({ name }) => name.includes(site.name));
  return {
    evidence: [
      "Without a record, Kedge cannot tell which objects were the release's. These warning events from the last hour may be about them:",
      ...describeWarnings(alike.length > 0 ? alike : recent, masker),
    ],
  };
}
