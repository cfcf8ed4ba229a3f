import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { formatObject, refOf } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import { quoteMessage } from '../health/quote.js';
import { type EventFacts, overlapsWindow, type TimeWindow } from './event.js';

/** Helm has a record of each of these. */
const RECORDED = /^(Rollback|Uninstall)Succeeded$/;

/** A failure before Helm wrote a record, such as a chart that does not render, is only in the HelmRelease's status. */
export function fluxEvents(
  helmRelease: JsonObject,
  told: readonly EventFacts[],
  home: string,
  masker: Masker,
  window: TimeWindow,
): EventFacts[] {
  const failed = ['Ready', 'Released'].flatMap((type) =>
    listAt(helmRelease, 'status', 'conditions').filter(
      (condition) => textAt(condition, 'type') === type && textAt(condition, 'status') === 'False',
    ),
  );
  const [reason = '', message = '', time = ''] = ['reason', 'message', 'lastTransitionTime'].map((key) =>
    textAt(failed[0], key),
  );
  const at = Date.parse(time);
  if (RECORDED.test(reason) || !overlapsWindow(window, at, Infinity)) return [];
  const object = formatObject(refOf(helmRelease), home);
  const quoted = quoteMessage(masker, message);
  const isTold = ({ type, title, details = [], ...event }: EventFacts): boolean =>
    type === 'warning'
      ? event.object === object && title.startsWith(`Warning ${reason} `)
      : event.outcome === 'failed' && quoted.includes(details[0]?.replace(/^Error: /, '') ?? '\n');
  if (told.some(isTold)) return [];
  const title = `${object} began to fail, and now reports ${quoteMessage(masker, reason)}`;
  return [{ at, type: 'warning', title, details: [quoted], object }];
}
