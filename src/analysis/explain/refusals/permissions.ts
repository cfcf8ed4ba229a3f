import { listOf } from '../../../base/words.js';
import { type Json, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { couldNotRead } from './lookup.js';
import { describeChanges, spellLive } from './origin.js';
import { namespaceOfWrite, type RefusalRule, type RefusedWrite, type Trace, whenText } from './refusal.js';

interface Right {
  verb: string;
  resource: string;
  group: string;
}

const SERVICE_ACCOUNT = /^system:serviceaccount:([^:]+):(.+)$/;

/** The account that runs Helm lacks a right. */
export const permissionRules: readonly RefusalRule[] = [
  whenText(
    /User (\S+) cannot (\w+) resource (\S+) in API group (\S*) ?(?:in the namespace ([a-z\d-]+)|at the cluster scope)/,
    ([user, verb, resource, group, namespace]) => {
      const right = { verb: verb!, resource: resource!, group: group! };
      const where = namespace ? `in namespace ${namespace}` : 'across the cluster';
      const isRecord =
        resource === 'secrets' ? ' Helm keeps its release records in Secrets, so it needs them for every command.' : '';
      return {
        code: 'object-rejected',
        problem: `${user} may not ${describeRight(right)} ${where}`,
        cause: `The account that runs Helm lacks this permission. The chart is not at fault.${isRecord}`,
        advice: `Grant it in a ${namespace ? 'Role' : 'ClusterRole'}, or deploy with an account that has it. Helm needs get, create, patch and delete on each kind in the chart.`,
        trace: (write) => traceRights(user!, [right], namespace, write),
      };
    },
  ),
  whenText(
    /user (\S+) \(groups=.*?\) is attempting to grant RBAC permissions not currently held:(.*)/,
    ([user, list], { object }) => {
      const rights = [
        ...list!.matchAll(/APIGroups:\[([^\]]*)\], Resources:\[([^\]]*)\],[^}]*?Verbs:\[([^\]]*)\]/g),
      ].flatMap(([, group, resource, verbs]) =>
        verbs!.split(' ').map((verb) => ({ verb, resource: resource!, group: group! })),
      );
      return {
        code: 'object-rejected',
        problem: `${user} may not grant permissions that it does not have itself`,
        cause: `Kubernetes lets an account grant only the permissions that it has itself. The account that runs Helm lacks: ${listOf(rights.map(describeRight)) || 'some of the permissions in the role'}.`,
        advice:
          "Give that account these permissions, or the verbs escalate and bind on roles. Or have an admin create the role, and turn it off in the chart's values.",
        trace: (write) =>
          traceRights(
            user!,
            rights,
            object?.kind.startsWith('Cluster') ? undefined : namespaceOfWrite(write, object),
            write,
          ),
      };
    },
  ),
];

function describeRight({ verb, resource, group }: Right): string {
  return `${verb} ${resource}${group && `.${group}`}`;
}

async function traceRights(
  user: string,
  rights: Right[],
  namespace: string | undefined,
  write: RefusedWrite,
): Promise<Trace> {
  const { lookup } = write;
  const subject = `rights of ${user}`;
  const lists = await Promise.all([
    namespace ? lookup.list('RoleBinding', namespace) : [],
    lookup.list('ClusterRoleBinding'),
  ]);
  const changes = write.target?.earlier ? [] : describeChanges(write);
  if (lists.every((list) => !list?.length) && lists.includes(undefined))
    return { subject, evidence: [...couldNotRead('the role bindings').evidence, ...changes] };
  const bindings = lists
    .flatMap((list) => list ?? [])
    .filter((binding) => listAt(binding, 'subjects').some((each) => isSubject(each, user, binding)));
  const roles = await Promise.all(
    bindings.map((binding) => {
      const kind = textAt(binding, 'roleRef', 'kind') === 'Role' ? 'Role' : 'ClusterRole';
      return lookup.get(kind, textAt(binding, 'roleRef', 'name') ?? '', kind === 'Role' ? namespace : undefined);
    }),
  );
  const rules = roles.flatMap((role) => listAt(role, 'rules'));
  if (rights.length > 0 && rights.every((right) => rules.some((rule) => allows(rule, right))))
    return { subject, evidence: [`The roles that are bound to ${user} allow this now.`], stands: false };
  const own = bindings
    .filter((binding) => !textAt(binding, 'metadata', 'name')?.startsWith('system:'))
    .map(
      (binding) =>
        `${textAt(binding, 'roleRef', 'kind')}/${textAt(binding, 'roleRef', 'name')} (through ${spellLive(binding, write)})`,
    );
  // A person's groups come from their credentials, and are stored nowhere in the cluster.
  const isProven = SERVICE_ACCOUNT.test(user) && !lists.includes(undefined) && !roles.includes(undefined);
  return {
    subject,
    evidence: [
      own.length > 0 ? `${user} has ${listOf(own, 4)}.` : `Kedge found no role binding for ${user} that applies there.`,
      isProven
        ? 'No role that it has allows this.'
        : 'Kedge cannot see every role that it may have, such as those of its groups.',
      ...changes,
    ],
    stands: isProven || undefined,
  };
}

function isSubject(subject: Json, user: string, binding: JsonObject): boolean {
  const [, namespace, account] = SERVICE_ACCOUNT.exec(user) ?? [];
  const [kind, name = ''] = [textAt(subject, 'kind'), textAt(subject, 'name')];
  if (kind === 'ServiceAccount')
    return name === account && (textAt(subject, 'namespace') ?? textAt(binding, 'metadata', 'namespace')) === namespace;
  const groups = [
    'system:authenticated',
    ...(namespace ? ['system:serviceaccounts', `system:serviceaccounts:${namespace}`] : []),
  ];
  return kind === 'Group' ? groups.includes(name) : name === user;
}

function allows(rule: Json, { verb, resource, group }: Right): boolean {
  const has = (key: string, wanted: string): boolean =>
    listAt(rule, key).some((each) => each === wanted || each === '*');
  return (
    has('verbs', verb) &&
    has('resources', resource) &&
    has('apiGroups', group) &&
    listAt(rule, 'resourceNames').length === 0
  );
}
