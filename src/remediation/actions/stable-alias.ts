import { z } from 'zod';
import { KedgeError, refusal } from '../../base/errors.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { writtenText } from '../../platform/config/yaml-file.js';
import { ScopeReader } from '../../platform/kube/scope-reader.js';
import {
  aliasOf,
  isHeadless,
  isServiceName,
  leadsTo,
  RENAME_WARNING,
  selectsPods,
  withoutSuffix,
} from '../../sources/operator/alias.js';
import { proveGeneratedName } from '../../sources/operator/generated-name.js';
import { objectParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import type { TargetObject } from '../engine/target-reader.js';
import { defineAction } from './action.js';

export const stableAlias = defineAction({
  name: 'stable-alias',
  summary: "Creates a second Service, under a fixed name, for the pods of one of the release's Services.",
  parameters: z.strictObject({
    name: writtenText.optional().describe("Default: the Service's name without its generated part."),
    object: objectParameter.optional().describe("Default: the release's only Service, headless ones aside."),
  }),
  whenUndone: 'Clients that use the alias can no longer reach the pods.',
  async plan({ name: given, object }, planner) {
    const { cluster, release, deployer } = planner;
    const reader = new ScopeReader({ cluster, namespace: release.namespace, single: true });
    const original = object === undefined ? await onlyService(planner) : await planner.recordedObject(object);
    const label = planner.name(original.ref);
    if (!isKind(original.ref, 'Service')) {
      throw refusal(
        `Only a Service can have a second name, and Kedge does not rename ${label}.`,
        `${RENAME_WARNING} Give a Service an alias, and find the other objects by their labels.`,
      );
    }
    const service = planner.writable(original);
    if (!selectsPods(service)) {
      throw refusal(
        `${label} selects no pods, so a copy of it would reach no pods.`,
        'Create a Service of type ExternalName that points to it.',
      );
    }

    const generated = given === undefined ? await proveGeneratedName(reader, release.name, deployer!) : undefined;
    const name = given ?? (generated && withoutSuffix(original.ref.name, generated.suffix));
    if (name === undefined)
      throw new KedgeError('usage', `${label} has no generated part to leave out.`, { hint: 'Add name=NAME.' });
    if (!isServiceName(name)) {
      throw new KedgeError('usage', `"${name}" cannot be the name of a Service.`, {
        hint: 'Give name= up to 63 lower-case letters, digits and dashes, starting with a letter.',
      });
    }
    const alias = await planner.read({ ...original.ref, name });
    assertFree(alias, service, planner);

    const owner = await ownerFor(service, reader, planner);
    await planner.create(alias, aliasOf(service, name, owner));
    planner.warn(`Clients can then use ${name}.${alias.ref.namespace}.svc. A TLS certificate must cover that name.`);
    planner.warn(
      `The alias is deleted with ${formatLink(linkTo(owner))}. It does not follow later changes to the ports or selector of ${label}.`,
    );
    const type = textAt(service, 'spec', 'type');
    if (type !== 'ClusterIP') planner.warn(`${label} is a ${type}; its alias serves only inside the cluster.`);
  },
});

async function onlyService(planner: Planner): Promise<TargetObject> {
  const services = (await planner.recordedObjects()).filter(({ ref }) => isKind(ref, 'Service'));
  const addressed = services.filter(({ body }) => !isHeadless(body));
  const [only, other] = addressed.length > 0 ? addressed : services;
  if (!only) throw refusal(`${planner.release.label} has no Service to give a second name.`, RENAME_WARNING);
  if (!other) return planner.read(only.ref);
  throw new KedgeError('ambiguous', `${planner.release.label} has several Services.`, {
    hint: `Choose one with object=: ${services.map(({ ref }) => planner.name(ref)).join(', ')}.`,
  });
}

function assertFree({ ref, live, recorded }: TargetObject, service: JsonObject, planner: Planner): void {
  const name = planner.name(ref);
  if (recorded) throw refusal(`${name} is one of the release's own objects.`, 'Choose another with name=.');
  if (!live) return;
  throw leadsTo(live, service)
    ? refusal(`${name} already leads to these pods.`, 'Point clients at it, or choose another with name=.')
    : refusal(`The name is taken: ${name} exists, and leads elsewhere.`, 'Choose another with name=.');
}

/** The operator's resource. An owner that is gone or in another namespace would have the alias collected at once. */
async function ownerFor(service: JsonObject, reader: ScopeReader, { deployer }: Planner): Promise<JsonObject> {
  const owner = deployer?.kind === 'operator' ? await reader.get(deployer.owner) : undefined;
  return owner && ['', linkTo(service).namespace].includes(linkTo(owner).namespace) ? owner : service;
}
