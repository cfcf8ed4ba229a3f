import { type JsonObject, objectAt, textAt } from '../../../model/manifest/json.js';
import { formatObject, isKind } from '../../../model/manifest/object-ref.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import {
  declaredPorts,
  declaresPort,
  lacksOnlyRoles,
  type ServicePort,
  servicePorts,
  serviceSelector,
  serviceSelects,
  unmatchedLabels,
} from '../../health/service-reach.js';
import { podCounts } from '../../health/status.js';
import { objectName, podTemplateOf } from '../../health/workload.js';
import { type AnyObservation, hasRecords } from '../observation/observation.js';
import {
  leadsToPods,
  type RecordedRoute,
  recordedRoutes,
  type Route,
  routeIn,
  syncedRoutes,
  workloadsBehind,
  selectedTemplates,
  wantsPods,
} from './routes.js';

/** A Service that, going by the release's own objects, may reach no pod. Only the pods can confirm it. */
export interface SuspectService {
  object: LiveObject;
  name: string;
  selector: JsonObject;
  live: Route;
  recorded: RecordedRoute[];
  /** Those, or of an Application, the one that its last sync left. */
  deployed: Route[];
  /** `old-pods`: the template matches, but the pods of an earlier one do not. */
  fault: 'selector' | 'old-pods' | 'ports';
  /** The identities of the workloads that it is meant for. */
  meant: string[];
  deadPorts: ServicePort[];
  /** Whether a revision shows it leading to pods. If none does, what it is meant for is a guess from names and ports. */
  onceWorked: boolean;
}

type Suspicion = Pick<SuspectService, 'fault' | 'meant' | 'deadPorts' | 'onceWorked'>;
type Sides = Pick<SuspectService, 'selector' | 'live' | 'recorded' | 'deployed'>;

/** Helm writes Services before workloads, and new pods take a while to start. */
const SETTLING_MS = 120_000;

/** Makes no request. `objects` includes those of a failed or pending revision. */
export function suspectServices(seen: AnyObservation, objects: readonly LiveObject[]): SuspectService[] {
  const { namespace: home, newest } = seen.release;
  const isFresh = seen.now.getTime() - newest.modifiedAt < SETTLING_MS;
  if (newest.status.startsWith('uninstall') || (isPending(newest.status) && isFresh)) return [];
  const bodies = objects.map(({ ref, live }) => ({ ref, body: live }));
  return objects.flatMap((object): SuspectService[] => {
    const selector = isKind(object.ref, 'Service') && serviceSelector(object.live);
    if (!selector) return [];
    const live = routeIn(bodies, object.ref, home)!;
    const templates = selectedTemplates(live);
    const deadPorts = servicePorts(live.service).filter(({ id }) => !leadsToPods(live, { port: id }));
    const isRolling = workloadsBehind(live).some((key) => hasOldPods(live.workloads.get(key)!));
    if (templates.length > 0 && deadPorts.length === 0 && !isRolling) return [];

    const recorded = recordedRoutes(seen.history, object.ref, home);
    const sides = {
      selector,
      live,
      recorded,
      deployed: hasRecords(seen) ? recorded : syncedRoutes(objects, object.ref, home),
    };
    const neighbours = objects.filter((each) => each !== object && each.ref.namespace === object.ref.namespace);
    const suspicion =
      templates.length === 0
        ? suspectSelector(sides, neighbours)
        : (suspectPorts(sides, deadPorts, neighbours) ?? (isFresh ? undefined : suspectOldPods(sides)));
    return suspicion ? [{ object, name: formatObject(object.ref, home), ...sides, ...suspicion }] : [];
  });
}

export function hasOldPods(workload: JsonObject): boolean {
  const { all, updated } = podCounts(workload);
  return all > updated;
}

function suspectSelector({ selector, live, deployed }: Sides, neighbours: LiveObject[]): Suspicion | undefined {
  const earlier = deployed.map(workloadsBehind).findLast((keys) => keys.length > 0) ?? [];
  const known = earlier.filter((key) => live.workloads.has(key));
  const isNamesake = (workload: JsonObject): boolean => objectName(workload) === objectName(live.service);
  const looksMeant = (workload: JsonObject): boolean => {
    const template = podTemplateOf(workload);
    if (lacksOnlyRoles(selector, template)) return false;
    if (isNamesake(workload)) return true;
    const servesIt = servicePorts(live.service).some(({ target }) => declaresPort(template, target));
    const isClose = unmatchedLabels(selector, template).length === 1;
    return isClose && servesIt && !hasOtherService(template, neighbours);
  };
  const candidates =
    known.length > 0 ? known : [...live.workloads].flatMap(([key, body]) => (looksMeant(body) ? key : []));
  const meant = candidates.filter((key) => wantsPods(live.workloads.get(key)!));
  return meant.length > 0 ? { fault: 'selector', meant, deadPorts: [], onceWorked: earlier.length > 0 } : undefined;
}

function suspectPorts({ live, deployed }: Sides, dead: ServicePort[], neighbours: LiveObject[]): Suspicion | undefined {
  const meant = workloadsBehind(live).filter((key) => wantsPods(live.workloads.get(key)!));
  const [templates, ports] = [selectedTemplates(live), servicePorts(live.service)];
  const worked = ({ id }: ServicePort): boolean => deployed.some((route) => leadsToPods(route, { port: id }));
  const isUnclaimed = ({ name, containerPort }: JsonObject): boolean =>
    !ports.some(({ target }) => target === name || target === containerPort);
  const isMentioned = (number: number): boolean => {
    const settings = neighbours
      .filter(({ ref }) => isKind(ref, 'ConfigMap'))
      .map((each) => objectAt(each.live, 'data'));
    return new RegExp(`\\b${number}\\b`).test(JSON.stringify([templates.map(({ spec }) => spec), settings]));
  };
  // Charts often leave a port on the Service for a feature that is off.
  const isOnlyWayIn = dead.length === ports.length && !templates.some((each) => hasOtherService(each, neighbours));
  const deadPorts = dead.filter((port) =>
    typeof port.target === 'string'
      ? worked(port) || isOnlyWayIn
      : worked(port) && templates.flatMap(declaredPorts).some(isUnclaimed) && !isMentioned(port.target),
  );
  if (meant.length === 0 || deadPorts.length === 0) return undefined;
  return { fault: 'ports', meant, deadPorts, onceWorked: deadPorts.some(worked) };
}

function suspectOldPods({ selector, live, deployed }: Sides): Suspicion | undefined {
  const wasRelabelled = (key: string): boolean =>
    deployed.some(
      ({ workloads }) => workloads.has(key) && !serviceSelects(selector, podTemplateOf(workloads.get(key)!)),
    );
  const meant = workloadsBehind(live).filter((key) => hasOldPods(live.workloads.get(key)!) && wasRelabelled(key));
  return meant.length > 0 ? { fault: 'old-pods', meant, deadPorts: [], onceWorked: true } : undefined;
}

function hasOtherService(template: JsonObject, neighbours: LiveObject[]): boolean {
  return neighbours.some(({ ref, live }) => {
    const selector = isKind(ref, 'Service') && textAt(live, 'spec', 'clusterIP') !== 'None' && serviceSelector(live);
    return selector && serviceSelects(selector, template);
  });
}
