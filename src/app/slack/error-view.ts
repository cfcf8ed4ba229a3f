import type { KedgeError } from '../../base/errors.js';
import { type Block, paragraph, spansOf } from '../../model/view/view.js';
import { Denial } from '../../workflows/access/rules.js';

export function errorView(error: KedgeError): Block[] {
  const hint = error instanceof Denial ? error.instead : error.hint;
  return [paragraph({ strong: error.message }), ...(hint ? [paragraph(...spansOf(hint))] : [])];
}
