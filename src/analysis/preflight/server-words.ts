import { listAt, textAt } from '../../model/manifest/json.js';
import type { Masker } from '../../model/masking/masker.js';
import type { ApiError } from '../../platform/kube/api-client.js';
import { quoteMessage } from '../health/quote.js';

const LISTED = 6;

/** The server's complaints, masked, and without the values that it quotes: one can be a whole pod template. */
export function serverComplaints({ details, message }: ApiError, kind: string, masker: Masker): string[] {
  const causes = listAt(details, 'details', 'causes').flatMap((cause) => {
    const [field, text] = [textAt(cause, 'field'), textAt(cause, 'message')];
    return field && text ? [`${field}: ${withoutValue(text).split('\n')[0]}`] : [];
  });
  // A refusal that has no causes can quote a Secret's short values, which no masker tracks.
  const whole = kind === 'Secret' ? message.replace(/\bgot .*|&value\..*|"\{.*/s, '…') : message;
  return (causes.length > 0 ? causes : [whole])
    .slice(0, LISTED)
    .map((line) => `The server says: ${quoteMessage(masker, line)}`);
}

function withoutValue(complaint: string): string {
  const quoted = /^(Invalid value|Unsupported value|Duplicate value|Not found): (.*)$/s.exec(complaint);
  if (!quoted) return complaint;
  const [, type, rest] = quoted as unknown as [string, string, string];
  const value = /^"(?:[^"\\]|\\.)*"|^[^{["]*?(?=: |$)|^.*[}\]](?=: |$)/s.exec(rest)?.[0] ?? rest;
  return type + rest.slice(value.length);
}
