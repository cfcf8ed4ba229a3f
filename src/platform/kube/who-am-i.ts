import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { textAt } from '../../model/manifest/json.js';
import type { Cluster } from './cluster.js';

const PATIENCE_MS = 3000;

/** As `kubectl auth whoami`. Undefined where the server does not say: it is older than 1.27, slow, or forbids it. */
export async function whoAmI({ connection }: Cluster): Promise<string | undefined> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  for (const apiVersion of ['authentication.k8s.io/v1', 'authentication.k8s.io/v1beta1']) {
    const body = { apiVersion, kind: 'SelfSubjectReview' };
    const review = await attempt(
      connection.client.request({ method: 'POST', path: `/apis/${apiVersion}/selfsubjectreviews`, body, signal }),
    );
    if (!(review instanceof KedgeError)) return textAt(review, 'status', 'userInfo', 'username');
    if (!hasCode(review, 'not-found')) break;
  }
  return undefined;
}
