import fc from 'fast-check';
import { expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { formatPath, parsePath } from '../../../src/model/manifest/field-path.js';
import { getField, locate, setField } from '../../../src/model/manifest/fields.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { lab } from '../../support/lab.js';
import { admin, chartOf, configMap, deployArgs, deployment, driftOf, newNamespace, run } from './support.js';

const container = {
  args: ['serve', 'fast'],
  env: [{ name: 'MODE', value: 'safe' }],
  resources: { limits: { memory: 2 ** 30 } },
  readinessProbe: { httpGet: { path: '/ready', port: 8080 }, periodSeconds: 5 },
  securityContext: { runAsUser: 0, readOnlyRootFilesystem: false },
};
const named = (apiVersion, kind, rest) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', annotations: { team: 'shop' } },
  ...rest,
});
const chart = [
  deployment('web', { replicas: 2, minReadySeconds: 5 }, container),
  configMap('web', { 'app.conf': 'a = 1\nb = 2\n', empty: '' }),
  named('v1', 'Service', {
    spec: { selector: { app: 'web', tier: 'front' }, ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
  }),
  named('rbac.authorization.k8s.io/v1', 'Role', { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
];

/** Fields that name an object or an item, or that the server does not let change. */
const FIXED = /^(apiVersion|kind)$|\.name$|\.app$|ports\[0]\.port$/;
/** Fields that an object cannot do without, and items whose removal changes their list. */
const NEEDED = /\d]$|\.(image|port)$/;

function leavesOf(value, path = []) {
  if (typeof value !== 'object') return value === undefined || FIXED.test(formatPath(path)) ? [] : [path];
  return Object.entries(value).flatMap(([key, inner]) =>
    leavesOf(inner, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

const edits = chart.flatMap((body, index) =>
  leavesOf(body).flatMap((path) => [
    { index, path, kind: 'change' },
    ...(NEEDED.test(formatPath(path)) ? [] : [{ index, path, kind: 'remove' }]),
  ]),
);
const additions = [
  [0, 'spec.template.spec.nodeSelector.disk'],
  [0, 'spec.template.spec.containers[0].workingDir'],
  [1, 'data.extra'],
  [2, 'spec.selector.track'],
  [3, 'metadata.labels.extra'],
].map(([index, path]) => ({ index, path: parsePath(path), kind: 'change' }));

function otherThan(value, step) {
  return typeof value === 'number' ? value + step : typeof value === 'boolean' ? !value : `${value ?? 'new'}${step}`;
}

it.concurrent.each(helmMajors)(
  'reports exactly the one changed field, and reapply ends it, on Helm %i',
  async (major) => {
    const namespace = await newNamespace('any-field');
    // Each round's upgrade changes the field that it repaired, so the next round starts from a new chart.
    const objects = [...chart];
    const deploy = async () => lab.helm(major, deployArgs(namespace, await chartOf(objects)));
    await deploy();

    const anyEdit = fc.noBias(fc.constantFrom(...edits, ...additions));
    const anyWriter = fc.constantFrom('kubectl-edit', 'dashboard', 'night-job');
    await fc.assert(
      fc.asyncProperty(anyEdit, anyWriter, async ({ index, path, kind }, manager) => {
        const ref = { ...refOf(objects[index]), namespace };
        const recorded = getField(objects[index], path);
        const value = kind === 'remove' ? undefined : otherThan(recorded, 1);
        const live = await admin.replace(ref, setField(await admin.get(ref), { path, value }), { manager });

        const { drift } = await driftOf(namespace);
        expect(drift).toMatchObject([{ kind: ref.kind }]);
        const [{ object, path: field }] = drift;
        // A plain value in a list is reported as its list.
        expect(locate(live, parsePath(field))).toEqual(typeof path.at(-1) === 'number' ? path.slice(0, -1) : path);

        await run('reapply', namespace, { object, field });
        expect((await driftOf(namespace)).drift).toEqual([]);

        objects[index] = setField(objects[index], { path, value: otherThan(recorded, 2) });
        await deploy();
        expect((await driftOf(namespace)).drift).toEqual([]);
      }),
      { seed: major, numRuns: Number(process.env.PROPERTY_RUNS ?? 10), endOnFailure: true },
    );
  },
  900_000,
);
