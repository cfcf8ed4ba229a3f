import { describe, expect, it } from 'vitest';
import { stageNotAdoptable } from '../../../lab/incidents/not-adoptable.js';
import { helmMajors } from '../../../lab/lab.js';
import { chartOf, configMap, deployment, newNamespace } from '../../analysis/drift/support.js';
import {
  user,
  expectRefusal,
  explain,
  findingOf,
  quickly,
  releaseOf,
  summarise,
} from '../../analysis/preflight/support.js';
import { runCommand } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';

const base = configMap('base', {});
const flags = (data) => configMap('flags', data);
const marksOf = (name, namespace) => ({
  metadata: { annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } },
});
const adoption = ({ namespace }, object) => ['adopt-object', `${namespace}/app`, `object=${object}`];
const adopt = (app, object) => user.run(...adoption(app, object));
const refusalOf = (app, object, by = user) => by.refusalOf(...adoption(app, object));

describe.concurrent.each(helmMajors)('an object that Helm %i cannot import', (helm) => {
  it('goes from the finding to an upgrade that succeeds, and a rollback that deletes it', async () => {
    const staged = await stageNotAdoptable(lab, { helm, namespace: await newNamespace('adopt') });
    const { namespace, release, object, error, pipelineRender } = staged;
    const remedy = { runbook: 'adopt-object', inputs: { object } };
    const found = await explain(namespace, release, '--error', error);
    expect(found.json.findings).toMatchObject([{ code: 'not-adoptable', remedy }]);
    for (const words of [
      ['explain', '-n', namespace, '--error', error],
      ['explain', `${namespace}/${release}`, '--against', pipelineRender],
      ['preflight', `${namespace}/${release}`, '--against', pipelineRender],
    ])
      expect(findingOf(await runCommand(words), 'not-adoptable')).toMatchObject({ release, remedy });

    const { plan } = await user.fix(findingOf(found, 'not-adoptable'));
    expect(plan.warnings.join()).toContain(`a rollback to an earlier revision deletes ${object}`);
    expect(await staged.upgrade(quickly)).toMatchObject({ code: 0 });
    expect((await explain(namespace, release)).json.findings).toEqual([]);
    await lab.helm(helm, ['rollback', release, '1', '-n', namespace]);
    await expect(lab.get(namespace, object)).rejects.toThrow('NotFound');
  });

  it("lets the chart's values win, and keeps the fields that it does not set", async () => {
    const app = await releaseOf(helm, [base]);
    const made = [flags({ mode: 'old', extra: 'stays' }), deployment('web', { replicas: 3 })];
    const created = await Promise.all(made.map(app.create));
    const next = (image) => [base, flags({ mode: 'new' }), deployment('web', { replicas: 3 }, { image })];

    await user.undo(await adopt(app, 'configmap/flags'));
    const { labels, annotations, managedFields } = (await app.live(made[0])).metadata;
    expect({ labels, annotations, managedFields }).toEqual({ managedFields: created[0].metadata.managedFields });

    for (const finding of (await app.preflight(next('web:2'))).json.findings) await user.fix(finding);
    expect((await app.live(made[0])).data).toEqual(made[0].data);
    expect((await app.preflight(next('web:2'))).json.findings).toEqual([]);
    expect(await app.upgrade(next('web:2'))).toMatchObject({ code: 0 });
    expect((await app.live(made[0])).data).toEqual({ mode: 'new', extra: 'stays' });
    expect(await app.upgrade([base, flags({ mode: 'newer' }), deployment('web', { replicas: 1 })])).toMatchObject({
      code: 0,
    });
  });

  it('takes back a recorded object whose marks name a release that does not list it', async () => {
    const app = await releaseOf(helm, [flags({ mode: 'a' })]);
    await app.edit(flags({}), marksOf('gone', app.namespace), 'kubectl-annotate');
    const found = await explain(app.namespace, 'app');
    expect(summarise(found)).toEqual(['not-adoptable ConfigMap/flags']);
    await user.fix(findingOf(found, 'not-adoptable'));
    expect((await explain(app.namespace, 'app')).json.findings).toEqual([]);
    expect(await app.upgrade([flags({ mode: 'b' })])).toMatchObject({ code: 0 });
  });
});

describe.concurrent('adopt-object', () => {
  it('refuses an object that a release in another namespace lists, marked or not', async () => {
    const app = await releaseOf(4, [base]);
    const elsewhere = await newNamespace('other');
    const chart = await chartOf([configMap('flags', {}, app.namespace)]);
    await lab.helm(3, ['install', 'other', chart, '-n', elsewhere, '--disable-openapi-validation']);
    expect((await app.preflight([base, flags({})])).json.findings).toMatchObject([
      { code: 'not-adoptable', remedy: null, cause: `Release ${elsewhere}/other has it too.` },
    ]);
    await expectRefusal(refusalOf(app, 'ConfigMap/flags'), `${elsewhere}/other lists`, 'resource-policy=keep');
    const limited = await lab.account([{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }], [app.namespace]);
    await expectRefusal(
      refusalOf(app, 'ConfigMap/flags', terminalUser({ kubeconfig: limited })),
      'cannot tell whether',
    );
    await app.edit(flags({}), { metadata: { annotations: null } });
    await expectRefusal(refusalOf(app, 'ConfigMap/flags'), `${elsewhere}/other lists`);
  });

  it('adopts an object whose managers the server does not track', async () => {
    const app = await releaseOf(4, [base]);
    await app.create(flags({ mode: 'old' }));
    await app.edit(flags({}), { metadata: { managedFields: [{}] } });
    await adopt(app, 'ConfigMap/flags');
    expect(await app.upgrade([base, flags({ mode: 'new' })])).toMatchObject({ code: 0 });
  });

  it('reports an object that two releases list as one finding', async () => {
    const app = await releaseOf(3, [flags({ mode: 'a' })]);
    const chart = await chartOf([flags({ mode: 'b' })]);
    await lab.helm(3, [
      'install',
      'other',
      chart,
      '-n',
      app.namespace,
      '--take-ownership',
      '--disable-openapi-validation',
    ]);
    expect((await explain(app.namespace, 'app')).json.findings).toMatchObject([
      { code: 'not-adoptable', severity: 'critical', remedy: null },
    ]);
  });

  it('refuses what is missing, already its own, being deleted, or a record', async () => {
    const app = await releaseOf(4, [base]);
    await app.create({ ...flags({}), metadata: { name: 'flags', finalizers: ['example.com/hold'] } });
    await lab.kubectl(['-n', app.namespace, 'delete', 'configmap/flags', '--wait=false']);
    await expectRefusal(refusalOf(app, 'ConfigMap/nothing'), 'nothing to adopt');
    await expectRefusal(refusalOf(app, 'ConfigMap/base'), 'already marked', 'upgrade again');
    await expectRefusal(refusalOf(app, 'ConfigMap/flags'), 'being deleted');
    await expectRefusal(refusalOf(app, 'Secret/sh.helm.release.v1.app.v1'), "Helm's own records");
  });
});
