import { unique } from '../../../../base/collections.js';
import { count, listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { dig, type JsonObject, textAt } from '../../../../model/manifest/json.js';
import { selectorQuery } from '../../../../model/manifest/label-selector.js';
import { formatObject, refOf } from '../../../../model/manifest/object-ref.js';
import {
  declaredPorts,
  declaresPort,
  lacksOnlyRoles,
  type ServicePort,
  serviceSelects,
  unmatchedLabels,
} from '../../../health/service-reach.js';
import { isPodReady, podTemplateOf } from '../../../health/workload.js';
import { observeAttempt } from '../../failures/attempt.js';
import { readUnserved } from '../../failures/rollback-target.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import { listActivePods } from '../../references/list-pods.js';
import { routeOrigin } from '../../references/route-origin.js';
import { hasOldPods, type SuspectService, suspectServices } from '../../references/suspect-services.js';

export interface CheckedService extends SuspectService {
  /** The pods that it selects, and those of the workloads that it is meant for. Undefined if pods may not be listed. */
  pods: JsonObject[] | undefined;
  unserved: ReadonlySet<string>;
}

type Impact = Pick<Conclusion, 'severity' | 'summary' | 'evidence' | 'outage'>;

const BENEFIT = 'confirm that a Service reaches no pod';
const NOT_LISTED = 'The pods themselves could not be listed.';
const MONITORING = /metric|prom|monitor|telemetry|exporter|pprof|debug/i;

export const serviceUnreachable = perAnyRelease({
  codes: { 'service-unreachable': "A Service's selector or target port reaches none of the pods that it is for." },
  async observe(seen, observer): Promise<CheckedService[]> {
    const attempt = await observeAttempt(seen, observer);
    return Promise.all(
      suspectServices(seen, attempt?.objects ?? seen.objects).map(async (suspect) => {
        const theirs =
          suspect.fault === 'ports' ? [] : workloadsOf(suspect).map((each) => dig(each, 'spec', 'selector'));
        const lists = await Promise.all(
          [{ matchLabels: suspect.selector }, ...theirs].map((selector) =>
            listActivePods(observer, suspect.object.ref.namespace, selector, BENEFIT),
          ),
        );
        const byName = new Map(lists.flatMap((list) => list ?? []).map((pod) => [refOf(pod).name, pod]));
        return { ...suspect, pods: lists[0] && [...byName.values()], unserved: await readUnserved(seen, observer) };
      }),
    );
  },
  diagnose: (seen, services) =>
    services.flatMap((service): Conclusion[] => {
      // Without the pods, only the release's history tells a fault from pods that something else makes.
      if (!service.pods && (!service.onceWorked || service.fault === 'old-pods')) return [];
      const impact = service.fault === 'ports' ? judgePorts(service) : judgeSelector(service);
      if (!impact) return [];
      const origin = routeOrigin(service, seen, service.unserved);
      const evidence = [...impact.evidence, ...origin.evidence];
      // What is only worth knowing hides no other finding, and needs no button.
      const shown = impact.severity === 'info' ? { cause: origin.cause } : origin;
      return [{ code: 'service-unreachable', subject: service.name, ...shown, ...impact, evidence }];
    }),
});

function workloadsOf({ meant, live }: SuspectService): JsonObject[] {
  return meant.map((key) => live.workloads.get(key)!);
}

function nameOf(workload: JsonObject): string {
  return formatObject({ ...refOf(workload), namespace: undefined });
}

function judgeSelector(service: CheckedService): Impact | undefined {
  const { name, selector, pods, fault } = service;
  const workloads = workloadsOf(service);
  const selected = pods?.filter((pod) => serviceSelects(selector, pod)) ?? [];
  const others = pods?.filter((pod) => !selected.includes(pod)) ?? [];
  const selects = `${name} selects ${selectorQuery({ matchLabels: selector })}`;
  if (fault === 'old-pods') {
    const ready = others.filter(isPodReady);
    if (selected.some(isPodReady) || ready.length === 0) return undefined;
    const lacking = listOf(unmatchedLabels(selector, ready[0]!));
    return outage(`${name} matches no ready pods`, [
      `${selects}. ${listOf(workloads.map(nameOf))} has ${count(ready.length, 'ready pod')}, all from an older pod template, which does not match the selector on ${lacking}.`,
    ]);
  }
  const differences = workloads.map((workload) => {
    const template = podTemplateOf(workload);
    const labels = unmatchedLabels(selector, template).map((key) => {
      const value = textAt(template, 'metadata', 'labels', key);
      return value === undefined ? `no label ${key}` : `${key}=${value}`;
    });
    return `${selects}, but ${nameOf(workload)} makes pods with ${listOf(labels)}.`;
  });
  if (selected.length > 0) {
    const isLeaving =
      service.onceWorked && workloads.some(hasOldPods) && selected.every((pod) => isOldPod(pod, service));
    if (!isLeaving) return undefined;
    const summary = `${name} will match no pods once the rollout ends: it matches only ${count(selected.length, 'old pod')}.`;
    return { severity: 'warning', summary, evidence: differences };
  }
  // Pods that carry the label with another value set it themselves, and none has that role now.
  const setsRole = (workload: JsonObject): boolean =>
    lacksOnlyRoles(selector, podTemplateOf(workload)) &&
    unmatchedLabels(selector, podTemplateOf(workload)).every((key) =>
      others.some((pod) => dig(pod, 'metadata', 'labels', key)),
    );
  if (workloads.some(setsRole)) return undefined;
  return outage(`${name} ${service.onceWorked ? 'now ' : ''}matches no pods`, [
    ...differences,
    pods ? 'No pod in the namespace has the labels that it selects.' : NOT_LISTED,
  ]);
}

/** Whether the pod has the labels of an earlier template of these workloads, which the Service matched. */
function isOldPod(pod: JsonObject, { deployed, meant, selector }: CheckedService): boolean {
  return deployed
    .flatMap(({ workloads }) => meant.map((key) => workloads.get(key)).filter((body) => body !== undefined))
    .map(podTemplateOf)
    .some(
      (template) =>
        serviceSelects(selector, template) && serviceSelects(dig(template, 'metadata', 'labels') as JsonObject, pod),
    );
}

function judgePorts(service: CheckedService): Impact | undefined {
  const { name, pods } = service;
  // A sidecar that admission injects has ports that no template shows.
  const dead = service.deadPorts.filter(({ target }) => !pods?.some((pod) => declaresPort(pod, target)));
  if (dead.length === 0) return undefined;
  const evidence = workloadsOf(service).map((workload) => {
    const ports = declaredPorts(podTemplateOf(workload)).map(({ name, containerPort }) =>
      name ? `${String(name)} (${String(containerPort)})` : String(containerPort),
    );
    return `${nameOf(workload)} declares ${ports.length > 0 ? `only ${listOf(unique(ports))}` : 'no port'}.`;
  });
  if (!pods) evidence.push(NOT_LISTED);
  const sends = (ports: ServicePort[]): string =>
    `${name} sends traffic to port ${listOf(unique(ports.map(({ target }) => target)))}`;
  const serving = dead.filter(({ id, target }) => !MONITORING.test(`${name} ${id} ${target}`));
  const named = serving.filter(({ target }) => typeof target === 'string');
  if (named.length > 0) return outage(`${sends(named)}, which no pod has`, evidence);
  if (serving.length === 0)
    return {
      severity: 'info',
      summary: `${sends(dead)}, which its pods do not declare. It looks like a monitoring port.`,
      evidence,
    };
  evidence.push('Kedge cannot see which ports a program listens on. A port can work without being declared.');
  return { severity: 'warning', summary: `${sends(serving)}, where its pods probably do not listen.`, evidence };
}

function outage(what: string, evidence: string[]): Impact {
  return { severity: 'critical', outage: true, summary: `Outage: ${what}.`, evidence };
}
