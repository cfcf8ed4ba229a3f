import { listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { child, dig, type JsonObject } from '../../../model/manifest/json.js';
import {
  declaredPorts,
  declaresPort,
  lacksOnlyRoles,
  servicePorts,
  serviceSelector,
  serviceSelects,
  unmatchedLabels,
} from '../../health/service-reach.js';

/** An object now and after the deploy. */
export interface Change {
  name: string;
  before: JsonObject | undefined;
  after: JsonObject | undefined;
  /** The server refuses its write, so it stays as it is. */
  isRefused?: boolean;
}

/** One namespace's pods, as a Service sees them. */
export interface Backends {
  /** The pod templates of the release. */
  templates: Change[];
  /** Every Service's selector after the deploy. */
  selectors: JsonObject[];
  /** Whether the deploy holds custom resources, for which an operator may make pods. */
  hasOperator: boolean;
}

/** A selector that will pick none of the release's templates, where that is a loss and not just as it always was. */
export function lostBackends(service: Change, { templates, selectors, hasOperator }: Backends): Change[] | undefined {
  const [was, selector] = [serviceSelector(service.before), serviceSelector(service.after)];
  if (!selector) return undefined;
  const served = templates.filter(({ before }) => was && before && serviceSelects(was, before));
  const mayServe = (template: Change): boolean =>
    !!template.after &&
    (serviceSelects(selector, template.after) ||
      (lacksOnlyRoles(selector, template.after) &&
        !unmatchedLabels(selector, template.after).some((key) => labelOf(template.before, key))));
  if (templates.some(mayServe)) return undefined;
  if (service.before) return served.length > 0 ? served : undefined;
  // Charts often render a Service for a part that is switched off. A workload that no Service picks tells a slip from that.
  const meant = templates.filter(
    ({ after }) =>
      after &&
      !selectors.some((each) => serviceSelects(each, after)) &&
      Object.keys(selector).some((key) => labelOf(after, key)),
  );
  return meant.length > 0 && !hasOperator ? meant : undefined;
}

/** Whether a live pod will still match: one of another owner, or by labels that it did not get from its template. */
export function keepsMatching(pod: JsonObject, selector: JsonObject, templates: readonly Change[]): boolean {
  if (!serviceSelects(selector, pod)) return false;
  const own = templates.find(
    ({ before }) => before && serviceSelects((dig(before, 'metadata', 'labels') ?? {}) as JsonObject, pod),
  );
  return (
    !own ||
    (!!own.after &&
      unmatchedLabels(selector, own.after).every((key) => !labelOf(own.before, key) && !labelOf(own.after, key)))
  );
}

export function describeLostBackends(service: Change, meant: readonly Change[], werePodsRead: boolean): Conclusion {
  const selector = serviceSelector(service.after)!;
  const differences = meant.flatMap(({ name, after }) =>
    after
      ? unmatchedLabels(selector, after).map((key) => {
          const has = labelOf(after, key);
          return `It selects ${key}=${String(selector[key])}, and the pods of ${name} will have ${has ? `${key}=${has}` : 'no such label'}.`;
        })
      : [`It selects the pods of ${name}, which the deploy deletes.`],
  );
  const refused = listOf([service, ...meant].flatMap(({ name, isRefused }) => (isRefused ? name : [])));
  return {
    code: 'service-unreachable',
    severity: service.before && meant.some(({ after }) => after) ? 'critical' : 'warning',
    subject: service.name,
    summary: `${service.name} will match no pod, so every request to it will fail.`,
    cause: refused
      ? `The server refuses the change to ${refused}, but Helm still writes the other objects.`
      : 'Its selector and the labels of the pods do not agree after this deploy. Helm does not check that, even with --wait.',
    evidence: [
      ...differences.slice(0, 6),
      werePodsRead ? 'No other pod in the namespace matches.' : 'Pods outside the release were not checked.',
    ],
    advice: refused
      ? `Do not deploy until ${refused} can be written.`
      : 'Make the selector and the pod labels agree before you deploy.',
  };
}

/** Target ports that the selected pods will not have. An undeclared number counts only where it was declared before. */
export function findLostPorts(service: Change, { templates }: Backends): Conclusion[] {
  const selected = (side: 'before' | 'after'): JsonObject[] => {
    const selector = serviceSelector(service[side]);
    return templates.flatMap((each) =>
      selector && each[side] && serviceSelects(selector, each[side]) ? [each[side]] : [],
    );
  };
  const [old, next] = [selected('before'), selected('after')];
  const offered = next.flatMap(declaredPorts);
  const lost = servicePorts(service.after).filter(({ id, target }) => {
    if (next.length === 0 || next.some((pod) => declaresPort(pod, target))) return false;
    const earlier = servicePorts(service.before);
    const was = (
      earlier.find((port) => port.id === id) ??
      (earlier.length === 1 && servicePorts(service.after).length === 1 ? earlier[0] : undefined)
    )?.target;
    const worked = was !== undefined && old.some((pod) => declaresPort(pod, was));
    return typeof target === 'string' ? worked || was !== target : worked && offered.length > 0;
  });
  const serving = lost.filter(({ id, target }) => !/metric|prom|telemetry/i.test(`${id} ${target}`));
  const [first] = [...serving, ...lost];
  if (!first) return [];
  const isCertain = typeof first.target === 'string';
  const ports = offered.map(({ name, containerPort }) =>
    name ? `${String(name)} (${String(containerPort)})` : String(containerPort),
  );
  return [
    {
      code: 'service-unreachable',
      severity: serving.length === 0 ? 'info' : isCertain && service.before ? 'critical' : 'warning',
      subject: service.name,
      summary: `Port ${first.id} of ${service.name} ${isCertain ? 'will' : 'may'} reach no pod: its pods will have no port ${first.target}.`,
      cause: isCertain
        ? 'A target port that is a name needs a container port of that name.'
        : 'The pods used to declare the target port, and no longer do. It works only if they still listen on it.',
      evidence: [
        ...lost.map(({ id, target }) => `Port ${id} targets ${target}.`),
        `The pods will declare ${listOf(ports, 10) || 'no port'}.`,
      ],
      advice: "Make the Service's targetPort and the container's port agree before you deploy.",
    },
  ];
}

function labelOf(pod: JsonObject | undefined, key: string): string | undefined {
  const value = child(dig(pod, 'metadata', 'labels'), key);
  return value === undefined ? undefined : String(value);
}
