import { expect, it } from 'vitest';
import { threeWayPatch, twoWayPatch } from '../../../src/analysis/preflight/client-patch.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { withOwnershipMarks } from '../../../src/model/release/marks.js';
import { withoutChurn } from '../../../src/model/schema/churn.js';
import { admin, deployment, edit } from '../drift/support.js';
import { releaseOf } from './support.js';

const variables = (...names) => ({ env: names.map((name) => ({ name, value: name })) });
const web = (name, { container = {}, pod = {}, spec = {}, metadata = {} }) => {
  const object = deployment(name, spec, container);
  Object.assign(object.spec.template.spec, pod);
  return { ...object, metadata: { name, ...metadata } };
};
const ports = (...protocols) => ({ ports: protocols.map((protocol) => ({ containerPort: 53, protocol })) });

// The chart before, a hand edit, and the chart after.
const transitions = [
  [{ container: variables('A', 'B', 'C') }, { container: variables('X') }, { container: variables('C', 'D', 'A') }],
  [{ container: variables('A') }, { container: variables('X') }, {}],
  [{ container: { args: ['a'] } }, { container: { args: ['a', 'x'] } }, { container: { args: ['a'] } }],
  [{ container: ports('TCP', 'UDP') }, {}, { container: { ...ports('TCP', 'UDP'), image: 'web:2' } }],
  [
    { pod: { volumes: [{ name: 'v', emptyDir: {} }] } },
    {},
    { pod: { volumes: [{ name: 'v', secret: { secretName: 's' } }] } },
  ],
  [{}, { spec: { strategy: { rollingUpdate: { maxSurge: 3 } } } }, { spec: { strategy: { type: 'RollingUpdate' } } }],
  [{ pod: { nodeSelector: { a: 'a' } } }, { pod: { nodeSelector: { x: 'x' } } }, { pod: { nodeSelector: null } }],
  [
    { metadata: { finalizers: ['a.b/a', 'a.b/b'] } },
    { metadata: { finalizers: ['a.b/x'] } },
    { metadata: { finalizers: ['a.b/b'] } },
  ],
].map((sides, index) => sides.map((side) => web(`web-${index}`, side)));

it('a three-way patch leaves each object just as Helm 3 then does', async () => {
  const app = await releaseOf(
    3,
    transitions.map(([before]) => before),
  );
  const { namespace } = app;
  const shape = await admin.connection.schemas.shapeOf(await admin.resourceOf(refOf(transitions[0][0])));
  const predicted = await Promise.all(
    transitions.map(async ([before, byHand, after]) => {
      const live = await edit(namespace, before, byHand);
      const patch = threeWayPatch(before, withOwnershipMarks(after, { name: 'app', namespace }), live, shape);
      return admin.patch({ ...refOf(after), namespace }, 'strategic-merge', patch, { dryRun: true });
    }),
  );
  const next = transitions.map(([, , after]) => after);
  expect(await app.upgrade(next)).toMatchObject({ code: 0 });
  expect(predicted.map(withoutChurn)).toEqual((await Promise.all(next.map(app.live))).map(withoutChurn));
});

it('a two-way patch holds only what the chart changed', () => {
  const patch = twoWayPatch({ spec: { kept: 1, gone: 2, list: [1] } }, { spec: { kept: 1, list: [1, 2], added: {} } });
  expect(patch).toEqual({ spec: { gone: null, list: [1, 2], added: {} } });
});
