import { listOf } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink } from '../../../model/manifest/link.js';
import { isKind, refOf } from '../../../model/manifest/object-ref.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import {
  isHeadless,
  isServiceName,
  leadsTo,
  RENAME_WARNING,
  selectsPods,
  withoutSuffix,
} from '../../../sources/operator/alias.js';
import { type GeneratedName, proveGeneratedName } from '../../../sources/operator/generated-name.js';
import { perRelease } from '../observation/diagnosis.js';

interface Named extends GeneratedName {
  /** The release's Services that bear the suffix, headless ones last. */
  services: JsonObject[];
  /** All the Services of its namespace. */
  neighbours: JsonObject[];
}

const servicesResource = { apiVersion: 'v1', kind: 'Service', plural: 'services', namespaced: true };
const OFFERED = 3;

export const generatedName = perRelease<Named | undefined>({
  codes: { 'generated-name': "The release is named after its owner's UID, and no Service offers a fixed name for it." },
  async observe({ release, deployer, objects }, { reader }) {
    const proof = await proveGeneratedName(reader, release.name, deployer);
    if (!proof) return undefined;
    const services = objects
      .filter(({ ref }) => isKind(ref, 'Service') && ref.namespace === release.namespace)
      .flatMap(({ ref, live, recorded }) => (withoutSuffix(ref.name, proof.suffix) ? [live ?? recorded.body] : []))
      .sort((a, b) => Number(isHeadless(a)) - Number(isHeadless(b)));
    const neighbours = services.length > 0 ? await reader.listIn(servicesResource, release.namespace) : [];
    return { ...proof, services, neighbours };
  },
  diagnose({ release }, named): Conclusion[] {
    if (!named) return [];
    const { owner, uid, suffix, services, neighbours } = named;
    const stable = neighbours.filter((other) => withoutSuffix(refOf(other).name, suffix) === undefined);
    if (stable.some((other) => services.some((service) => leadsTo(other, service)))) return [];

    const taken = new Set(neighbours.map((other) => refOf(other).name));
    const remedies = services
      .filter((service) => selectsPods(service) && taken.has(refOf(service).name))
      .map((service) => ({ service: refOf(service).name, name: withoutSuffix(refOf(service).name, suffix)! }))
      .filter(({ name }) => isServiceName(name) && !taken.has(name))
      .slice(0, OFFERED)
      .map(({ service, name }): Remedy => ({
        runbook: 'stable-alias',
        inputs: { name, object: `Service/${service}` },
        label: `Add Service/${name}`,
      }));
    const names = services.map((service) => `Service/${refOf(service).name}`);
    const { number, status } = release.newest;
    const choose = isPending(status)
      ? `Once revision ${number} is no longer pending, run stable-alias. `
      : remedies.length === 0
        ? 'Run stable-alias, with name= set to a name that no Service has. '
        : '';
    return [
      {
        code: 'generated-name',
        severity: services.length > 0 ? 'warning' : 'info',
        subject: 'name',
        summary:
          services.length > 0
            ? `Clients cannot predict the name of ${listOf(names, 2)}, and it changes if ${owner.kind}/${owner.name} is created again.`
            : `The release's name cannot be predicted, and it changes if ${owner.kind}/${owner.name} is created again.`,
        cause: `The operator named the release after the UID of ${formatLink(owner)}.`,
        evidence: [`That UID is ${uid}, which in base 36 is ${suffix}.`],
        remedies: isPending(status) ? [] : remedies,
        advice:
          services.length > 0
            ? `${choose}${RENAME_WARNING}`
            : `No Service has the suffix in its name. In Kedge's commands, you can call the release ${owner.name}. ${RENAME_WARNING}`,
      },
    ];
  },
});
