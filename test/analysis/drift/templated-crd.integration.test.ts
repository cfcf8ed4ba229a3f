import { expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { runCommand } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';

const template = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.{{ .Release.Namespace }}.example.com
  labels: {tier: chart}
spec:
  group: {{ .Release.Namespace }}.example.com
  names: {kind: Thing, plural: things}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`;

it.each(helmMajors)('predicts what a client-side upgrade does to a templated CRD on Helm %i', async (major) => {
  const [namespace, chart] = await Promise.all([lab.namespace('crd'), lab.chart(template)]);
  const name = `crd/things.${namespace}.example.com`;
  const deploy = () =>
    lab.helm(major, [
      'upgrade',
      '--install',
      'app',
      chart,
      '-n',
      namespace,
      ...(major === 4 ? ['--server-side=false'] : []),
    ]);
  await deploy();
  await lab.kubectl(['label', '--overwrite', name, 'tier=hand']);
  expect((await runCommand(['drift', `${namespace}/app`])).json.releases[0].drift).toMatchObject([
    { live: 'hand', nextUpgrade: 'revert' },
  ]);
  await deploy();
  expect((await lab.get(namespace, name)).metadata.labels.tier).toBe('chart');
});
