import { truncate } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { Masker } from '../../../model/masking/masker.js';
import { type HelmError, namedObject, onOneLine, unquoted } from '../../../sources/helm/helm-error.js';
import { spell } from '../failures/failure-causes.js';
import { denialRules, otherwiseForbidden } from './denials.js';
import { invalidObject } from './invalid.js';
import { lifecycleRules } from './lifecycle.js';
import { permissionRules } from './permissions.js';
import { quotaRules } from './quotas.js';
import type { Refusal, RefusalRule } from './refusal.js';
import { schemaRules } from './schema-errors.js';
import { claimNotResizable } from './storage.js';
import { deadBackendRules } from './webhooks.js';

const QUOTE_LENGTH = 300;

/** The first match counts. A denial or an invalid value can quote any other text, so those come early. */
const RULES: readonly RefusalRule[] = [
  ...deadBackendRules,
  ...denialRules,
  ...schemaRules,
  invalidObject,
  ...quotaRules,
  ...permissionRules,
  ...lifecycleRules,
  claimNotResizable,
  otherwiseForbidden,
];

/** A record that is too large is a matter of the release's state. */
const RECORD_TOO_LARGE = /(sh\.helm\.release\.v1\.\S+ is invalid|create: failed to create).*(Too long|too large)/;

/** Reads the API server's refusal of one write, bare or as Helm wraps it. Undefined for any other error. */
export function parseRefusal(message: string, masker: Masker): Refusal | undefined {
  const quote = (words: string): string => truncate(masker.text(words).trim(), QUOTE_LENGTH);
  const text = onOneLine(message);
  const plain = unquoted(text);
  if (RECORD_TOO_LARGE.test(plain)) return undefined;
  const object = namedObject(plain);
  for (const rule of RULES) {
    const reading = rule({ text, plain, object, quote });
    if (reading) return { ...reading, object };
  }
  return undefined;
}

/** What a refusal means, from its text alone, which a person pasted. */
export function meaningOfRefusal({
  text,
}: Pick<HelmError, 'text'>): Pick<Conclusion, 'code' | 'summary' | 'cause' | 'advice'> | undefined {
  const refusal = parseRefusal(text, new Masker({ readsFreeText: true }));
  if (!refusal) return undefined;
  const { code, object, problem, cause, advice } = refusal;
  return {
    code,
    summary: `That deploy failed${object ? ` on ${spell(object)}` : ''}, because ${problem}.`,
    cause,
    advice,
  };
}
