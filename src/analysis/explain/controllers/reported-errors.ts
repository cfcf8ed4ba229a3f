import { truncate } from '../../../base/words.js';
import { listAt, textAt } from '../../../model/manifest/json.js';
import type { Masker } from '../../../model/masking/masker.js';
import type { ReleaseOutline } from '../../../model/release/outline.js';
import { failedSyncOf } from '../../../sources/argocd/syncs.js';
import type { HelmError } from '../../../sources/helm/helm-error.js';

const QUOTE_LENGTH = 400;
/** Shorter words than these could be part of any error. */
const SHORTEST_GIST = 15;

/** Whether the release's HelmRelease or Application reports this error now. */
export function isReportedBy({ reconciler }: ReleaseOutline, { text }: HelmError): boolean {
  if (!reconciler) return false;
  const gist = (words: string = ''): string => words.replace(/\W/g, '');
  const failing = listAt(reconciler.object, 'status', 'conditions').filter((each) => textAt(each, 'status') !== 'True');
  const pasted = gist(text);
  return [failedSyncOf(reconciler.object)?.message, ...failing.map((each) => textAt(each, 'message'))]
    .map((message) => gist(message))
    .some(
      (own) => Math.min(own.length, pasted.length) >= SHORTEST_GIST && (own.includes(pasted) || pasted.includes(own)),
    );
}

/** A controller's words without what it wraps around the error. */
export function ownWords(message: string): string {
  return (
    message
      // kubectl quotes the whole patch, which holds a Secret's data too.
      .replace(/error when applying patch:[^]*?\nfor: "[^"]*": /g, '')
      .replace(/error when (patching|creating|replacing) "[^"]*": /g, '')
      .replace(
        /failed to execute helm template command: failed running helm: `[^`]*` failed exit status \d+: Error: /,
        '',
      )
      .replace(/rpc error: code = \w+ desc = |Use --debug flag to render out invalid YAML/g, '')
      .replace(/\s+/g, ' ')
      .trim()
  );
}

/** Masked before it is cut, so that no part of a secret is left over. */
export function quoteController(message: string, masker: Masker): string {
  return truncate(ownWords(masker.text(message)), QUOTE_LENGTH);
}
