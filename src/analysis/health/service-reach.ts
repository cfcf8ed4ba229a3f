import { child, dig, isBlank, isObject, type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';

/** Controllers add these to pods, so no template has them. */
const CONTROLLER_LABEL =
  /^((rollouts-)?pod-template-hash|controller-revision-hash|statefulset\.kubernetes\.io\/pod-name|apps\.kubernetes\.io\/pod-index|(batch\.kubernetes\.io\/)?(job-name|controller-uid))$/;

/** Pods set such labels on themselves when they elect a leader, as those of Vault and Patroni do. */
const ROLE_LABEL = /role|active|leader|master|primary|standby/i;

export interface ServicePort {
  /** Its name, or else its number. */
  id: string;
  target: string | number;
}

/** Undefined for a Service that picks no pods itself. */
export function serviceSelector(service: JsonObject | undefined): JsonObject | undefined {
  const selector = objectAt(service, 'spec', 'selector');
  return isBlank(selector) || textAt(service, 'spec', 'type') === 'ExternalName' ? undefined : selector;
}

/** The keys of a Service's selector that a pod, or the pods of a template, will not match. */
export function unmatchedLabels(selector: JsonObject, pod: JsonObject): string[] {
  const labels = dig(pod, 'metadata', 'labels');
  const isTemplate = !textAt(pod, 'metadata', 'uid');
  return Object.keys(selector).filter((key) => {
    const value = child(labels, key);
    return value === undefined ? !(isTemplate && CONTROLLER_LABEL.test(key)) : (value ?? '') !== (selector[key] ?? '');
  });
}

export function serviceSelects(selector: JsonObject, pod: JsonObject): boolean {
  return unmatchedLabels(selector, pod).length === 0;
}

/** Whether a template lacks only labels that its pods may well give themselves. */
export function lacksOnlyRoles(selector: JsonObject, template: JsonObject): boolean {
  return unmatchedLabels(selector, template).every(
    (key) => ROLE_LABEL.test(key) && dig(template, 'metadata', 'labels', key) === undefined,
  );
}

/** None for a headless Service, whose clients dial the pods directly. */
export function servicePorts(service: JsonObject | undefined): ServicePort[] {
  if (textAt(service, 'spec', 'clusterIP') === 'None') return [];
  return listAt(service, 'spec', 'ports').map((port) => {
    const target = child(port, 'targetPort') || child(port, 'port');
    return {
      id: String(child(port, 'name') || child(port, 'port')),
      target: /^\d+$/.test(String(target)) ? Number(target) : String(target),
    };
  });
}

/** The ports of a pod or template, its sidecars' included. */
export function declaredPorts(pod: JsonObject): JsonObject[] {
  const sidecars = listAt(pod, 'spec', 'initContainers').filter((each) => child(each, 'restartPolicy') === 'Always');
  return [...listAt(pod, 'spec', 'containers'), ...sidecars].flatMap((each) => listAt(each, 'ports')).filter(isObject);
}

/** An undeclared name reaches nothing. An undeclared number may still be listened on. */
export function declaresPort(pod: JsonObject, target: ServicePort['target']): boolean {
  return declaredPorts(pod).some(({ name, containerPort }) => name === target || containerPort === target);
}
