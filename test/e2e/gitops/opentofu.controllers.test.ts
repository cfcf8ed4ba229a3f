import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { webChart } from '../../../lab/gitops/site.js';
import { runProgram } from '../../../lab/processes.js';
import { tools } from '../../../lab/tools.js';
import { podLab } from '../../support/lab.js';
import { IMAGE_FIELD, offersOf, openSite } from './support.js';

const mirror = join(dirname(tools.tofu), '../plugins');

it("repairs a release of OpenTofu's Helm provider, and explains its failed apply", async () => {
  const { site, user } = await openSite();
  const cwd = await podLab.folder({
    ...webChart('1.0.0'),
    tofurc: `provider_installation {\n  filesystem_mirror { path = "${mirror}" }\n}\n`,
    'main.tf.json': JSON.stringify({
      terraform: { required_providers: { helm: { source: 'registry.terraform.io/hashicorp/helm' } } },
      provider: { helm: { kubernetes: { config_path: podLab.plane.kubeconfig } } },
      variable: { values: { default: '{}' } },
      resource: {
        helm_release: {
          web: { name: user.name, namespace: user.namespace, chart: './chart', values: ['${var.values}'] },
        },
      },
    }),
  });
  const env = { ...podLab.env, HOME: cwd, TF_CLI_CONFIG_FILE: join(cwd, 'tofurc'), CHECKPOINT_DISABLE: '1' };
  const tofu = (...args) => runProgram(tools.tofu, [...args, '-no-color'], { cwd, env });
  const apply = (values) => tofu('apply', '-auto-approve', `-var=values=${JSON.stringify(values)}`);
  expect(await tofu('init')).toMatchObject({ code: 0 });
  expect(await apply({})).toMatchObject({ code: 0 });
  expect(await user.findings()).toEqual([]);

  await site.hotfix();
  const [finding] = await user.findings();
  expect(finding).toMatchObject({ code: 'live-drift', driver: 'Terraform' });
  expect(offersOf(finding)).toEqual(['reapply', 'keep-live']);
  const kept = (await user.run('keep-live', 'object=Deployment/web', `field=${IMAGE_FIELD}`)).json;
  expect(kept.state).toBe('succeeded');
  expect(kept.plan.warnings.join('\n')).toContain(
    'Make the same change in its helm_release, or the next terraform apply undoes it.',
  );
  expect(await apply({ currency: 'USD' })).toMatchObject({ code: 0 });
  expect(await user.image()).toBe('1.0.0');

  const failed = await apply({ app: 'shop' });
  const { json } = await user.kedge('explain', '-n', user.namespace, '--error', failed.stderr);
  expect(json.findings.filter(({ partOf }) => !partOf)).toMatchObject([
    { code: 'immutable-field', outage: true, driver: 'Terraform' },
    { code: 'fix-undone', lasting: { values: { tag: '1.0.1-hotfix' } } },
  ]);
  expect((await user.run('rollback', 'to=3')).json.state).toBe('succeeded');
  expect(await apply({ currency: 'GBP' })).toMatchObject({ code: 0 });
  expect(await user.findings()).toMatchObject([{ code: 'fix-undone', severity: 'info' }]);
});
