import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { helmEntries, isController } from '../../../model/field-ownership/managers.js';
import { dig, type Json, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { adviseOnBackend, type Backend, type CallFailure, classifyCall, describeCall, readBackend } from './backend.js';
import { couldNotRead } from './lookup.js';
import { describeOwner, isOwnObject, spellLive } from './origin.js';
import { type RefusalRule, type RefusedWrite, type Trace, whenText } from './refusal.js';

export interface Registration {
  configuration: JsonObject;
  webhook: Json;
}

/** The API server had to call a webhook, which did not answer. */
export const deadBackendRules: readonly RefusalRule[] = [
  whenText(/failed calling (?:admission )?webhook ([\w.-]*\w):? ?(.*)/, ([name, words]) => {
    const failure = classifyCall(words!);
    return {
      code: 'webhook-unavailable',
      problem: `the API server could not call the admission webhook ${name}`,
      cause: `The API server must ask that webhook before such a write, and refuses the write when it gets no answer. ${describeCall(failure, words!)}`,
      advice: `${adviseOnBackend(failure)} To find it: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations`,
      trace: (write) => traceAdmission(name!, failure, write),
    };
  }),
  whenText(/conversion webhook for ([\w./-]+), Kind=(\w+) failed:? ?(.*)/, ([apiVersion, kind, words]) => {
    const failure = classifyCall(words!);
    return {
      code: 'webhook-unavailable',
      problem: `the API server could not call the conversion webhook of ${kind}`,
      cause: `The CRD has several versions, and a webhook converts between them. Without it, a ${kind} cannot even be read. ${describeCall(failure, words!)}`,
      advice: `${adviseOnBackend(failure)} Do not delete the CRD: that deletes every ${kind}.`,
      trace: (write) => traceConversion({ apiVersion: apiVersion!, kind: kind! }, failure, write),
    };
  }),
];

/** Undefined when there is none among the configurations that may be listed, and some may not. */
export async function findRegistrations(name: string, { lookup }: RefusedWrite): Promise<Registration[] | undefined> {
  const lists = await Promise.all([
    lookup.list('ValidatingWebhookConfiguration'),
    lookup.list('MutatingWebhookConfiguration'),
  ]);
  const found = lists
    .flatMap((list) => list ?? [])
    .flatMap((configuration) =>
      listAt(configuration, 'webhooks')
        .filter((webhook) => textAt(webhook, 'name') === name)
        .map((webhook) => ({ configuration, webhook })),
    );
  return found.length > 0 || !lists.includes(undefined) ? found : undefined;
}

async function traceAdmission(name: string, failure: CallFailure, write: RefusedWrite): Promise<Trace> {
  const subject = `webhook ${name}`;
  const registrations = await findRegistrations(name, write);
  if (!registrations) return { subject, ...couldNotRead('the webhook configurations') };
  const binding = registrations.filter(({ webhook }) => textAt(webhook, 'failurePolicy') !== 'Ignore');
  if (binding.length === 0) {
    const [ignored] = registrations;
    const now = ignored
      ? `${spellLive(ignored.configuration, write)} now tells the API server to ignore the webhook when it does not answer.`
      : 'No webhook configuration has that webhook now.';
    return { subject, evidence: [now], stands: false };
  }
  // Two installations of one controller use the same webhook name, and only one of them may be dead.
  const all = await Promise.all(
    binding.map(async (each) => ({
      ...each,
      backend: await readBackend(dig(each.webhook, 'clientConfig'), failure, write),
    })),
  );
  const worst =
    all.find(({ backend }) => backend.stillFails) ?? all.find(({ backend }) => backend.stillFails !== false);
  const { configuration, webhook, backend } = worst ?? all[0]!;
  const object = spellLive(configuration, write);
  const covered = unique(listAt(webhook, 'rules').flatMap((rule) => listAt(rule, 'resources').map(String)));
  const hindrance = whyNotBypass({ configuration, webhook }, backend, write);
  const skipped = refOf(configuration).kind.startsWith('Mutating')
    ? 'without the changes that the webhook would make'
    : 'unchecked';
  const bypass = `A bypass is a cluster admin's decision: it lets everyone's writes through ${skipped}, until the webhook answers again.`;
  return {
    subject,
    evidence: [
      `The webhook is in ${object}, and covers ${listOf(covered) || 'nothing'}.`,
      ...backend.evidence,
      describeOwner(configuration, write),
    ],
    remedies: hindrance
      ? []
      : [{ runbook: 'bypass-webhook', inputs: { object, webhook: name }, label: 'Bypass the webhook' }],
    advice: `${adviseOnBackend(failure, backend.state)} ${hindrance ?? bypass}`,
    stands: backend.stillFails,
  };
}

function whyNotBypass(
  { configuration, webhook }: Registration,
  backend: Backend,
  write: RefusedWrite,
): string | undefined {
  const name = textAt(webhook, 'name')!;
  const refusing = 'Kedge offers no bypass';
  if (isOwnObject(configuration, write))
    return `${refusing}: the webhook is this release's own, so the next deploy would set it back.`;
  const helm = helmEntries(configuration, Infinity);
  const keeper = fieldOwnersOf(configuration, ['webhooks', { name }, 'failurePolicy']).find(
    ({ entry }) => !helm.includes(entry) && isController(entry.manager, configuration),
  );
  return keeper && backend.state === 'up' ? `${refusing}: ${keeper.entry.manager} would set it back.` : undefined;
}

async function traceConversion(
  kind: { apiVersion: string; kind: string },
  failure: CallFailure,
  write: RefusedWrite,
): Promise<Trace> {
  const name = await write.lookup.crdNameOf(kind);
  const crd = name ? await write.lookup.get('CustomResourceDefinition', name) : null;
  if (crd === undefined) return couldNotRead(`the CRD ${name}`);
  if (!crd) return {};
  const subject = spellLive(crd, write);
  const config = dig(crd, 'spec', 'conversion', 'webhook', 'clientConfig');
  if (!config) return { subject, evidence: [`${subject} has no conversion webhook now.`], stands: false };
  const backend = await readBackend(config, failure, write);
  return {
    subject,
    evidence: [`The webhook is set in ${subject}.`, ...backend.evidence, describeOwner(crd, write)],
    advice: `${backend.state === 'gone' ? 'Install its controller again.' : adviseOnBackend(failure, backend.state)} Do not delete the CRD: that deletes every ${kind.kind}.`,
    stands: backend.stillFails,
  };
}
