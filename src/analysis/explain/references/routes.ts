import { dig, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { identityOf, isKind, type ObjectRef } from '../../../model/manifest/object-ref.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { declaresPort, servicePorts, serviceSelector, serviceSelects } from '../../health/service-reach.js';
import { podTemplateOf } from '../../health/workload.js';

/** A Service and the workloads in its namespace, as the cluster or one revision has them. */
export interface Route {
  service: JsonObject;
  /** By identity. */
  workloads: Map<string, JsonObject>;
}

/** The Service's selector, or one of its ports by `ServicePort.id`. */
export type RoutePart = { port?: string };

export function routeIn(
  objects: readonly { ref: ObjectRef; body: JsonObject | undefined }[],
  service: ObjectRef,
  home: string,
): Route | undefined {
  const near = objects.filter(({ ref }) => (ref.namespace ?? home) === service.namespace);
  const body = near.findLast(({ ref }) => isKind(ref, 'Service') && ref.name === service.name)?.body;
  const workloads = near.flatMap(({ ref, body }) =>
    body && listAt(podTemplateOf(body), 'spec', 'containers').length > 0
      ? [[identityOf(ref, home), body] as const]
      : [],
  );
  return body && { service: body, workloads: new Map(workloads) };
}

export interface RecordedRoute extends Route {
  parsed: ParsedRevision;
}

/** Oldest first. */
export function recordedRoutes(history: readonly ParsedRevision[], service: ObjectRef, home: string): RecordedRoute[] {
  return history.flatMap((parsed) => {
    const route = routeIn(parsed.objects, service, home);
    return route ? [{ ...route, parsed }] : [];
  });
}

/** As Argo CD last synced it. None where the cluster does not hold that. */
export function syncedRoutes(objects: readonly LiveObject[], service: ObjectRef, home: string): Route[] {
  const known = objects.map(({ ref, recorded, unknownBody }) => ({
    ref,
    body: unknownBody ? undefined : recorded.body,
  }));
  const route = routeIn(known, service, home);
  return route ? [route] : [];
}

/** The identities of the workloads whose pods the Service selects. */
export function workloadsBehind({ service, workloads }: Route): string[] {
  const selector = serviceSelector(service);
  if (!selector) return [];
  return [...workloads].filter(([, body]) => serviceSelects(selector, podTemplateOf(body))).map(([key]) => key);
}

export function selectedTemplates(route: Route): JsonObject[] {
  return workloadsBehind(route).map((key) => podTemplateOf(route.workloads.get(key)!));
}

/** Whether that part of the Service leads to a workload, and to a port that it declares. */
export function leadsToPods(route: Route, { port }: RoutePart): boolean {
  const templates = selectedTemplates(route);
  if (port === undefined) return templates.length > 0;
  const target = servicePorts(route.service).find(({ id }) => id === port)?.target;
  return target !== undefined && templates.some((template) => declaresPort(template, target));
}

/** One that keeps pods running, so that a Service can be expected to find some. */
export function wantsPods(workload: JsonObject): boolean {
  const kind = textAt(workload, 'kind') ?? '';
  return (
    /^(Deployment|StatefulSet|DaemonSet|ReplicaSet|Rollout)$/.test(kind) && dig(workload, 'spec', 'replicas') !== 0
  );
}
