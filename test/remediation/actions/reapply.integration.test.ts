import { describe, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import {
  chartOf,
  deployArgs,
  deployment,
  driftOf,
  edit,
  newNamespace,
  placesOf,
} from '../../analysis/drift/support.js';
import { runbookText } from '../../support/files.js';
import { lab } from '../../support/lab.js';
import { service } from '../../support/objects.js';
import { terminalUser } from '../../support/terminal-user.js';

describe.concurrent('reapply', () => {
  it.for(helmMajors)('removes the selector key that a failed upgrade of Helm %i added', async (major, { expect }) => {
    const namespace = await newNamespace('leftover');
    const chart = (selector) =>
      chartOf([
        service({ selector }),
        deployment('web', {
          selector: { matchLabels: selector },
          template: { ...deployment('web').spec.template, metadata: { labels: selector } },
        }),
      ]);
    await lab.helm(major, deployArgs(namespace, await chart({ app: 'web' })));
    await lab.tryHelm(major, deployArgs(namespace, await chart({ app: 'web', tier: 'new' })));
    expect(placesOf((await driftOf(namespace)).drift)).toEqual(['Service/web spec.selector.tier']);

    const user = terminalUser();
    expect(await user.refusalOf('finish-upgrade', `${namespace}/app`)).toContain(
      `kedge run recreate ${namespace}/app object=Deployment/web`,
    );
    await user.run('reapply', `${namespace}/app`, 'object=Service/web');
    expect((await lab.get(namespace, 'service/web')).spec.selector).toEqual({ app: 'web' });
    expect((await driftOf(namespace)).state).toBe('in-sync');
  });

  it('does not take 9 replicas for 3 where it may not list autoscalers', async ({ expect }) => {
    const web = deployment('web', { replicas: 3 });
    const body = `preconditions: [{check: in-sync, with: {object: Deployment/web}}]
steps: [{action: restart, with: {object: Deployment/web}}]\n`;
    const [namespace, kubeconfig, folder] = await Promise.all([
      newNamespace('undecided'),
      lab.account([{ apiGroups: ['', 'apps'], resources: ['*'], verbs: ['*'] }]),
      lab.folder({ 'careful.yaml': runbookText('careful', body) }),
    ]);
    await lab.helm(4, deployArgs(namespace, await chartOf([web])));
    await edit(namespace, web, { spec: { replicas: 9 } });
    const user = terminalUser({ kubeconfig, runbookFolders: [folder] });
    const release = `${namespace}/app`;

    expect(await user.refusalOf('careful', release)).toContain('differs from the record in spec.replicas');
    for (const runbook of ['reapply', 'keep-live'])
      expect(await user.refusalOf(runbook, release, 'object=Deployment/web')).toMatch(
        /Cannot tell.*field=spec.replicas/s,
      );
    await user.run('reapply', release, 'object=Deployment/web', 'field=spec.replicas');
    expect((await lab.get(namespace, 'deployment/web')).spec.replicas).toBe(3);
  });
});
