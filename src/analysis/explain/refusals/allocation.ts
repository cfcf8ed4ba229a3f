import { dig, type JsonObject, listAt } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { type Complaint, placesIn } from './complaints.js';
import { describeOwner, describeWanted, isOwnObject, spellLive } from './origin.js';
import { namespaceOfWrite, type RefusalReading, type RefusedWrite, type Trace } from './refusal.js';

/** A node port or a cluster IP that another Service has. */
export function allocationReading(complaints: readonly Complaint[]): RefusalReading | undefined {
  const complaint = complaints.find(({ reason }) => /provided (port|IP) is already allocated/.test(reason));
  if (!complaint) return undefined;
  const address = /IP ([\da-f.:]+):/.exec(complaint.reason)?.[1] ?? /[\da-f.:]+/.exec(complaint.value ?? '')?.[0] ?? '';
  const noun = complaint.reason.includes('provided port') ? 'node port' : 'cluster IP';
  return {
    code: 'object-rejected',
    problem: `${noun} ${address} is taken`,
    cause: `Only one Service in the whole cluster can have a ${noun}.`,
    advice: `Choose another ${noun} in the values, or leave it out, so that the server picks a free one.`,
    trace: (write) => traceHolder(noun, address, write),
  };
}

async function traceHolder(noun: string, address: string, write: RefusedWrite): Promise<Trace> {
  const { lookup, target } = write;
  const namespace = namespaceOfWrite(write);
  const everywhere = await lookup.list('Service');
  const services = everywhere ?? (namespace ? await lookup.list('Service', namespace) : undefined) ?? [];
  const isTarget = (service: JsonObject): boolean =>
    refOf(service).name === target?.ref.name && refOf(service).namespace === namespace;
  const holder = services.find((service) => !isTarget(service) && addressesOf(service).includes(address));
  const asked = placesIn(target?.wanted)
    .filter(({ value }) => typeof value !== 'object' && String(value) === address)
    .slice(-1)
    .map(({ path }) => describeWanted(path, write));
  if (!holder) {
    const isProven = everywhere && lookup.seesEveryNamespace;
    const found = isProven
      ? `No other Service has ${noun} ${address} now.`
      : `No Service that Kedge may list has ${noun} ${address}, and it may not list those of every namespace.`;
    return { evidence: [found, ...asked], stands: isProven ? false : undefined };
  }
  const name = spellLive(holder, write);
  return {
    problem: `${name} has ${noun} ${address}`,
    evidence: [describeOwner(holder, write), ...asked],
    stands: true,
    ...(isOwnObject(holder, write) && {
      advice: `Helm creates new objects before it deletes old ones, so one deploy cannot move a ${noun} to another Service. Keep the name of ${name}, or free the ${noun} in a deploy of its own.`,
    }),
  };
}

function addressesOf(service: JsonObject): string[] {
  return [
    ...listAt(service, 'spec', 'ports').map((port) => dig(port, 'nodePort')),
    ...listAt(service, 'spec', 'clusterIPs'),
    dig(service, 'spec', 'clusterIP'),
    dig(service, 'spec', 'healthCheckNodePort'),
  ].map(String);
}
