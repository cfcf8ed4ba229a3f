import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';

let shop, server;
let mutate = () => [];

beforeAll(async () => {
  shop = await installShop();
  await shop.paint('red');
  // The API server's own certificate is good for loopback.
  const cert = readFileSync(lab.plane.certificateAuthority);
  const key = readFileSync(lab.plane.certificateAuthority.replace(/crt$/, 'key'));
  let calls = 0;
  server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request } = await json(incoming);
    calls++;
    const response = {
      uid: request.uid,
      allowed: true,
      patchType: 'JSONPatch',
      patch: btoa(JSON.stringify(mutate(request))),
    };
    outgoing
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'reach.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString('base64') },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': shop.namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['UPDATE'] }],
  };
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: shop.namespace },
    webhooks: [webhook],
  };
  await lab.kubectl(['create', '-f', '-'], JSON.stringify(configuration));
  await waitFor('the webhook', () =>
    shop.kubectl('label', 'configmap/settings', 'a=b', '--dry-run=server').then(() => calls > 0),
  );
});

afterAll(async () => {
  await lab.kubectl(['delete', 'mutatingwebhookconfiguration', shop.namespace]);
  server.closeAllConnections();
  server.close();
});

const repaint = () => kedge([...shop.repaint.split(' '), '--yes', '-o', 'json']);

it.each([
  [
    'change another field',
    { op: 'add', path: '/data/extra', value: 'x' },
    'would also change data.extra, which this fix is not meant to change',
  ],
  [
    'store another value',
    { op: 'replace', path: '/data/colour', value: 'mauve' },
    'would not store data.colour as written',
  ],
])('refuses a write that would %s', async (_what, operation, why) => {
  mutate = () => [operation];
  expect(await repaint()).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
  expect((await lab.get(shop.namespace, 'configmap/settings')).data).toEqual({ colour: 'red' });
});

it('does not claim success when the real write fares worse than its dry run', async () => {
  mutate = ({ dryRun }) => (dryRun ? [] : [{ op: 'replace', path: '/data/colour', value: 'mauve' }]);
  const { code, json: run } = await repaint();
  expect([code, run.state]).toEqual([1, 'needs-attention']);
  expect(run.result.details).toEqual([expect.stringContaining("data.colour now holds someone else's value")]);
  expect(run.result.commands[0]).toBe(
    `kubectl -n ${shop.namespace} get configmap/settings -o yaml --show-managed-fields --ignore-not-found`,
  );
});
