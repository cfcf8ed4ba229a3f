import { attempt, KedgeError } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import { child, dig, isBlank, type JsonObject, objectAt, same } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import type { Resource } from '../../../platform/kube/discovery.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { type Attempt, type AttemptedObject, observeFailure } from './attempt.js';

/** A Service that a failed revision pointed at pods that its workload never got. */
export interface Outage {
  service: string;
  evidence: string;
}

export interface Failure extends Attempt {
  outages: Outage[];
}

const pods: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

/** For the `explains` of a finding about a failed revision: the Services that it changed may reach no pods now. */
export function outagesOf({ objects }: Attempt): { code: string; subject: string }[] {
  const routing = (body: JsonObject | undefined): JsonObject => ({
    selector: dig(body, 'spec', 'selector'),
    ports: dig(body, 'spec', 'ports'),
  });
  return objects
    .filter(({ ref, before, after }) => isKind(ref, 'Service') && !same(routing(before), routing(after)))
    .map(({ name }) => ({ code: 'service-unreachable', subject: name }));
}

export async function observeOutages(seen: Observation, observer: Observer): Promise<Failure | undefined> {
  const failure = await observeFailure(seen, observer);
  if (!failure) return undefined;
  const services = failure.objects.filter(({ ref }) => isKind(ref, 'Service'));
  const outages = await Promise.all(services.map((service) => findOutage(service, failure, observer.cluster)));
  return { ...failure, outages: outages.filter((outage) => outage !== undefined) };
}

export function describeOutages(outages: readonly Outage[]): string {
  const verb = outages.length === 1 ? 'matches' : 'match';
  return `Outage: ${listOf(outages.map(({ service }) => service))} now ${verb} no pods`;
}

async function findOutage(
  { name, ref, live, before, after }: AttemptedObject,
  { objects }: Attempt,
  cluster: Cluster,
): Promise<Outage | undefined> {
  if (!live || !before) return undefined;
  const selectorOf = (body: JsonObject | undefined): JsonObject => objectAt(body, 'spec', 'selector');
  const selector = selectorOf(live);
  if (isBlank(selector) || same(selector, selectorOf(before))) return undefined;
  const neighbours = objects.filter((object) => object.ref.namespace === ref.namespace);
  const meant = neighbours.filter(
    (object) => selectsPodsOf(selectorOf(after), object.after) || selectsPodsOf(selectorOf(before), object.before),
  );
  const isUnproven = meant.length === 0 || meant.some(({ problem }) => problem);
  if (isUnproven || neighbours.some((object) => selectsPodsOf(selector, object.live))) return undefined;

  const labelSelector = Object.entries(selector)
    .map(([key, value]) => `${key}=${String(value)}`)
    .join(',');
  const matching = await attempt(cluster.list(pods, { namespace: ref.namespace, labelSelector, metadataOnly: true }));
  if (Array.isArray(matching) && matching.length > 0) return undefined;
  const workloads = listOf(meant.map((object) => object.name));
  const ofPods = matching instanceof KedgeError ? 'The pods themselves could not be listed.' : 'No pod has them.';
  return {
    service: name,
    evidence: `${name} selects ${labelSelector}, but ${workloads} makes no pods with those labels. ${ofPods}`,
  };
}

function selectsPodsOf(selector: JsonObject, workload: JsonObject | undefined): boolean {
  const labels = dig(workload, 'spec', 'template', 'metadata', 'labels');
  return !isBlank(selector) && Object.entries(selector).every(([key, value]) => child(labels, key) === value);
}
