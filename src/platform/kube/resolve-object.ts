import { choices, KedgeError } from '../../base/errors.js';
import { ofKind } from '../../model/manifest/kind-names.js';
import { groupOf, type ObjectRef, parseObject } from '../../model/manifest/object-ref.js';
import { type Cluster, placed } from './cluster.js';

/** Where the cluster would keep `[namespace/]Kind[.group]/name`. The object itself may not exist. */
export async function resolveObject(cluster: Cluster, home: string, text: string): Promise<ObjectRef> {
  const { namespace, kind, group, name } = parseObject(text);
  const served = ofKind(kind, await cluster.discovery.preferred(group), (resource) => resource);
  const resource = served.length > 1 ? served.find(({ apiVersion }) => groupOf(apiVersion) === '') : served[0];
  if (resource)
    return placed({ apiVersion: resource.apiVersion, kind: resource.kind, name, namespace }, resource, home);
  if (served.length === 0) {
    throw new KedgeError(
      'not-found',
      `Cluster ${cluster.name} serves no kind ${[kind, group].filter(Boolean).join('.')}.`,
      {
        hint: 'List the kinds with kubectl api-resources.',
      },
    );
  }
  const spelled = served.map((each) => `${each.kind}.${groupOf(each.apiVersion)}/${name}`);
  throw new KedgeError('ambiguous', `Several API groups have a kind ${kind}.`, {
    hint: choices(spelled),
  });
}
