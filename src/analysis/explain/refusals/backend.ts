import { X509Certificate } from 'node:crypto';
import { count, formatTime } from '../../../base/words.js';
import { dig, listAt, textAt, type Value } from '../../../model/manifest/json.js';
import type { RefusedWrite } from './refusal.js';

/** How a call by the API server failed. */
export type CallFailure = 'no-backend' | 'timeout' | 'certificate' | 'other';

/** The server that answers for a webhook , as far as reading shows it. Kedge never calls it. */
export interface Backend {
  state: 'gone' | 'down' | 'up' | 'external' | 'unknown';
  evidence: string[];
  /** Whether a call would fail in the same way now. */
  stillFails: boolean | undefined;
}

export function classifyCall(words: string): CallFailure {
  if (/x509|tls: |certificate/.test(words)) return 'certificate';
  if (/no endpoints available|service \S+ not found|connection refused|no such host/.test(words)) return 'no-backend';
  return /deadline exceeded|Timeout exceeded|i\/o timeout|timed out|request canceled/.test(words) ? 'timeout' : 'other';
}

export function describeCall(failure: CallFailure, words: string): string {
  const certificate = /expired|not yet valid/.test(words)
    ? 'Its certificate has expired, or is not valid yet.'
    : /is valid for|not valid for any|legacy Common Name/.test(words)
      ? 'Its certificate is for another name.'
      : 'Its certificate is not signed by the caBundle that the API server was given.';
  return {
    'no-backend': 'Nothing answered the call.',
    timeout: "The call timed out. This is not about the release's own pods being slow to start.",
    certificate,
    other: 'The call failed.',
  }[failure];
}

export function adviseOnBackend(failure: CallFailure, state?: Backend['state']): string {
  if (state === 'gone')
    return 'Its controller seems to have been removed. Install it again, or have a cluster admin remove what it left behind.';
  if (state === 'down') return 'Get the pods behind its Service ready, and deploy again.';
  if (failure === 'certificate')
    return 'Renew its certificate and the caBundle; restarting its controller or its certificate job often does that.';
  if (failure === 'timeout')
    return 'Check that the control plane can reach its port: a firewall rule or a NetworkPolicy is the usual reason, or else it is overloaded.';
  return 'Bring its server back. If it was removed on purpose, have a cluster admin remove what it left behind.';
}

/** `config` has a `service` or a `url`, and a `caBundle`. */
export async function readBackend(config: Value, failure: CallFailure, write: RefusedWrite): Promise<Backend> {
  const [namespace, name] = ['namespace', 'name'].map((key) => textAt(config, 'service', key));
  const trust = failure === 'certificate' ? describeTrust(config, write) : [];
  const found = (state: Backend['state'], words: string, stillFails?: boolean): Backend => ({
    state,
    evidence: [words, ...trust],
    stillFails: trust.length > 0 || stillFails,
  });
  if (!namespace || !name) {
    const host = /^https:\/\/(?:[^/@]*@)?([^/?]+)/.exec(textAt(config, 'url') ?? '')?.[1] ?? 'an address';
    return found(
      'external',
      `It is called at ${host}, and not through a Service. Kedge does not call it, so it cannot tell whether it answers now.`,
    );
  }
  const service = `${namespace}/Service/${name}`;
  const live = await write.lookup.get('Service', name, namespace);
  if (live === null) return found('gone', `It is served by ${service}, which does not exist.`, true);
  const hasEndpoints = live && textAt(live, 'spec', 'type') !== 'ExternalName';
  const slices = hasEndpoints ? await write.lookup.list('EndpointSlice', namespace) : undefined;
  if (!slices) return found('unknown', `It is served by ${service}, whose endpoints Kedge could not check.`);
  const endpoints = slices
    .filter((slice) => textAt(slice, 'metadata', 'labels', 'kubernetes.io/service-name') === name)
    .flatMap((slice) => listAt(slice, 'endpoints'));
  const ready = endpoints.filter((endpoint) => dig(endpoint, 'conditions', 'ready') !== false).length;
  if (ready === 0) {
    const pods =
      endpoints.length > 0 ? `none of whose ${count(endpoints.length, 'pod')} is ready` : 'which has no pods behind it';
    return found('down', `It is served by ${service}, ${pods}.`, true);
  }
  const words = `It is served by ${service}, which has ${count(ready, 'ready endpoint')} now.`;
  return found('up', words, failure === 'no-backend' ? false : undefined);
}

/** Empty unless the caBundle itself shows what is wrong. */
function describeTrust(config: Value, { deployedAt }: RefusedWrite): string[] {
  const bundle = Buffer.from(textAt(config, 'caBundle') ?? '', 'base64').toString();
  if (!bundle)
    return dig(config, 'service')
      ? ['Its caBundle is empty: the controller or job that should set it has not done so.']
      : [];
  const ends = (bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap((pem) => {
    try {
      return [Date.parse(new X509Certificate(pem).validTo)];
    } catch {
      return [];
    }
  });
  if (ends.length === 0) return ['Its caBundle holds no certificate.'];
  return Math.max(...ends) < deployedAt ? [`Its caBundle expired at ${formatTime(Math.max(...ends))}.`] : [];
}
