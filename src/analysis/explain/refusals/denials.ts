import { unique } from '../../../base/collections.js';
import { listOf, truncate } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { lastKey } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { listAt, textAt } from '../../../model/manifest/json.js';
import { saysImmutable } from '../../../sources/helm/helm-error.js';
import { pathOfField, placesIn } from './complaints.js';
import { couldNotRead } from './lookup.js';
import {
  describeChanges,
  describeFields,
  describeOwner,
  describeWanted,
  isOwnObject,
  isWritten,
  spellLive,
} from './origin.js';
import { namespaceOfWrite, type RefusalRule, type RefusedWrite, type Trace, whenText } from './refusal.js';
import { findRegistrations } from './webhooks.js';

const EXPRESSION_LENGTH = 200;
const COMPLY = 'Change the object to meet the rule, or ask whoever owns the rule for an exception.';
const ENFORCE = 'pod-security.kubernetes.io/enforce';

/** A rule of this cluster's own refused the write. */
export const denialRules: readonly RefusalRule[] = [
  whenText(
    /host (\S+) and path (\S+) is already defined in ingress ([a-z\d-]+)\/([a-z\d.-]*[a-z\d])/,
    ([host, path, namespace, name]) => ({
      code: 'object-rejected',
      problem: `${namespace}/Ingress/${name} has host ${host} and path ${path}`,
      cause: "The ingress controller's webhook lets only one Ingress have a host and path.",
      advice: 'Choose another host or path in the values, or take it out of the other Ingress first.',
      trace: (write) => traceHost(host!, namespace!, name!, write),
    }),
  ),
  whenText(/admission webhook ([\w.-]*\w) denied the request:? ?(.*)/, ([name, reason], { quote }) =>
    // An operator's webhook words a fixed field as the server does.
    / is invalid: /.test(reason!) && saysImmutable(reason!)
      ? undefined
      : {
          code: 'object-rejected',
          problem: `the admission webhook ${name} denied it`,
          cause: `The webhook works, and refuses this object: ${quote(reason!) || 'it gives no reason'}`,
          advice: COMPLY,
          trace: (write) => traceDenial(name!, write),
        },
  ),
  whenText(
    /ValidatingAdmissionPolicy (\S+) (?:with binding (\S+) )?denied request: (.*)/,
    ([policy, binding, reason], { quote }) => ({
      code: 'object-rejected',
      problem: `ValidatingAdmissionPolicy/${policy} denied it`,
      cause: `The cluster has a policy against this: ${quote(reason!)}`,
      advice: COMPLY,
      trace: (write) => tracePolicy(policy!, binding, reason!, write),
    }),
  ),
  whenText(/is forbidden: violates PodSecurity (\w+):\S+ (.*)/, ([level, violations], { object, quote }) => ({
    code: 'object-rejected',
    problem: `its namespace enforces the ${level} Pod Security level`,
    cause: `The pod breaks that level: ${quote(violations!)}`,
    advice:
      "Change the pod's securityContext and related settings to meet the level, or ask the namespace's owner for a lower one.",
    trace: (write) => tracePodSecurity(level!, namespaceOfWrite(write, object), write),
  })),
];

/** An admission plugin that no other rule knows. */
export const otherwiseForbidden = whenText(/\b[a-z][\w.]* [\w.:-]+ is forbidden: (.*)/, ([reason], { quote }) => ({
  code: 'object-rejected',
  problem: "the server's admission control forbade it",
  cause: `The server's reason: ${quote(reason!)}`,
  advice: COMPLY,
  trace: (write) => ({ evidence: describeChanges(write), stands: isWritten(write) ? false : undefined }),
}));

async function traceHost(host: string, namespace: string, name: string, write: RefusedWrite): Promise<Trace> {
  const holder = await write.lookup.get('Ingress', name, namespace);
  if (holder === undefined) return couldNotRead(`${namespace}/Ingress/${name}`);
  // The controller calls a rule without a host `_`.
  if (!holder || !listAt(holder, 'spec', 'rules').some((rule) => (textAt(rule, 'host') ?? '_') === host))
    return {
      evidence: [`${namespace}/Ingress/${name} ${holder ? 'no longer has that host' : 'is gone now'}.`],
      stands: false,
    };
  const asked = placesIn(write.target?.wanted).filter(({ path, value }) => lastKey(path) === 'host' && value === host);
  return {
    evidence: [describeOwner(holder, write), ...asked.slice(0, 1).map(({ path }) => describeWanted(path, write))],
    stands: true,
    ...(isOwnObject(holder, write) && {
      advice: `Helm creates new objects before it deletes old ones, so one deploy cannot move a host to another Ingress. Keep the name of ${spellLive(holder, write)}, or delete it just before you deploy; the host is down in between.`,
    }),
  };
}

async function traceDenial(name: string, write: RefusedWrite): Promise<Trace> {
  const registrations = await findRegistrations(name, write);
  if (registrations?.length === 0)
    return { evidence: ['No webhook configuration has that webhook now.'], stands: false };
  const owners = (registrations ?? []).flatMap(({ configuration }) => [
    `The webhook is in ${spellLive(configuration, write)}.`,
    describeOwner(configuration, write),
  ]);
  if (isWritten(write))
    return { evidence: [...owners, `${write.target!.name} has been written since.`], stands: false };
  return {
    evidence: [...owners, ...describeChanges(write), 'Only a write can show whether the webhook still denies it.'],
  };
}

async function tracePolicy(
  name: string,
  bindingName: string | undefined,
  reason: string,
  write: RefusedWrite,
): Promise<Trace> {
  const { lookup, target } = write;
  const policy = await lookup.get('ValidatingAdmissionPolicy', name);
  const binding =
    bindingName === undefined ? undefined : await lookup.get('ValidatingAdmissionPolicyBinding', bindingName);
  if (policy === undefined) return { evidence: [...couldNotRead('the policy').evidence, ...describeChanges(write)] };
  if (policy === null || binding === null)
    return { evidence: [`The ${policy ? 'binding' : 'policy'} is gone now.`], stands: false };
  if (binding && !listAt(binding, 'spec', 'validationActions').includes('Deny'))
    return { evidence: [`Its binding ${bindingName} no longer denies.`], stands: false };
  const validations = listAt(policy, 'spec', 'validations');
  const letters = (text: string): string => text.replace(/\W/g, '');
  const broken = validations.filter(
    (each) =>
      validations.length === 1 ||
      letters(reason).includes(letters(textAt(each, 'message') ?? textAt(each, 'expression') ?? '')),
  );
  const expression = textAt(broken[0], 'expression');
  const fields = unique(
    [...(expression ?? '').matchAll(/\bobject\.([\w.]*\w)(\()?/g)].map(([, field, call]) =>
      call ? field!.replace(/\.?\w+$/, '') : field!,
    ),
  )
    .map(pathOfField)
    .filter((path) => path.length > 0 && getField(target?.wanted, path) !== undefined);
  return {
    evidence: [
      ...(expression
        ? [`Its rule is: ${truncate(write.masker.text(expression).replace(/\s+/g, ' '), EXPRESSION_LENGTH)}`]
        : []),
      ...(fields.length > 0 ? describeFields(fields, write) : describeChanges(write)),
      describeOwner(policy, write),
      ...(binding ? [`Its binding ${bindingName} still denies.`] : []),
    ],
    stands: isWritten(write) ? false : undefined,
  };
}

async function tracePodSecurity(level: string, name: string | undefined, write: RefusedWrite): Promise<Trace> {
  if (!name) return {};
  const namespace = await write.lookup.get('Namespace', name);
  if (!namespace) return namespace === undefined ? couldNotRead(`Namespace/${name}`) : {};
  const enforced = textAt(namespace, 'metadata', 'labels', ENFORCE);
  if (!enforced)
    return {
      evidence: [
        `Namespace/${name} has no ${ENFORCE} label now. The level may be the cluster's default.`,
        ...describeChanges(write),
      ],
    };
  const levels = ['privileged', 'baseline', 'restricted'];
  const setters = fieldOwnersOf(namespace, ['metadata', 'labels', ENFORCE]).map(({ entry }) => entry.manager);
  return {
    evidence: [
      `Namespace/${name} has the label ${ENFORCE}=${enforced}${setters.length > 0 ? `, which ${listOf(setters)} set` : ''}.`,
      ...describeChanges(write),
    ],
    stands: levels.indexOf(enforced) >= levels.indexOf(level),
  };
}
