import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, get } from 'node:https';
import type { BenchFleet } from './fleet.js';
import { timed } from './measure.js';

const RECORDS = '/api/v1/secrets?labelSelector=owner%3Dhelm';
const OBJECTS = [
  '/api/v1/configmaps',
  '/api/v1/secrets',
  '/api/v1/serviceaccounts',
  '/api/v1/services',
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
  '/apis/apps/v1/deployments',
  '/apis/networking.k8s.io/v1/ingresses',
  '/apis/networking.k8s.io/v1/networkpolicies',
  '/apis/policy/v1/poddisruptionbudgets',
  '/apis/rbac.authorization.k8s.io/v1/rolebindings',
  '/apis/rbac.authorization.k8s.io/v1/roles',
].map((path) => `${path}?labelSelector=app.kubernetes.io/managed-by%3DHelm`);

const agent = new Agent({ keepAlive: true });

/** Milliseconds for all lists at once, unpaged and with none of Kedge's code. Records are not unpacked. */
export function timeListing({ lab, releases }: BenchFleet): Promise<number> {
  const { server, token, certificateAuthority } = lab.plane;
  const options = { agent, ca: readFileSync(certificateAuthority), headers: { authorization: `Bearer ${token}` } };
  const list = async (path: string): Promise<void> => {
    const [response] = (await once(get(server + path, options), 'response')) as [IncomingMessage];
    const { items } = JSON.parse(Buffer.concat((await response.toArray()) as Buffer[]).toString()) as { items: [] };
    // Only the large chart has CRDs.
    assert(items.length >= releases.length || path.includes('customresourcedefinitions'));
  };
  return timed(() => Promise.all([RECORDS, ...OBJECTS].map(list)));
}
