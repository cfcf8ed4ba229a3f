import { beforeAll, describe, it } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { MASK } from '../../../src/model/masking/masker.js';
import { runCommand, runConfirmed } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { teamWith } from '../../support/runbook-files.js';
import { installShop } from '../../support/shop.js';
import { stagedRunbooks } from '../../support/staged-runbooks.js';
import { openTerminal } from '../../support/terminal.js';

const [CONFIRM, MANUAL] = ['[y/N]', 'Type done or abort'];
const patchNote = (value, inputs = '') =>
  `${inputs}steps:\n  - action: patch\n    with:\n      object: ConfigMap/settings\n      field: data.note\n      value: ${value}\n`;
let env;

beforeAll(async () => {
  env = await teamWith({
    ...stagedRunbooks,
    leak: patchNote('${{ objects["Secret/login"].data.password.substring(2) }}'),
    'leak-record': patchNote('${{ manifest["Secret/login"].stringData.password.upperAscii() }}'),
    workflow: patchNote('"ref: ${{ github.sha }}"'),
    rotate: `inputs: {password: {type: string, description: The new one.}}
steps:
  - action: patch
    with: {object: Secret/login, field: data.password, value: "\${{ bytes(inputs.password).base64() }}"}
`,
    wrong: `${patchNote('${{ release.name }} ${{ release.revision }}')}checks:\n  - check: \${{ objects["ConfigMap/settings"].data.note != "shop 1" }}\n`,
  });
});

async function shopWith() {
  const shop = await installShop();
  return {
    ...shop,
    replicas: async () => (await lab.get(shop.namespace, 'deployment/web')).spec.replicas,
    note: async () => (await lab.get(shop.namespace, 'configmap/settings')).data.note,
    run: (runbook, ...inputs) => runConfirmed(['run', runbook, shop.release, ...inputs], { env }),
    command: (...words) => runConfirmed([...words, '-n', shop.namespace], { env }),
    read: (...words) => runCommand([...words, '-n', shop.namespace]),
  };
}

describe.concurrent('in a terminal', () => {
  it('asks once for the plans, waits at the manual step, and undoes the stages one by one', async ({ expect }) => {
    const shop = await shopWith();
    expect((await shop.run('window', 'pods=3')).error).toContain('--yes does not answer a manual step');
    expect(await shop.replicas()).toBe(2);

    const terminal = openTerminal(['run', 'window', shop.release, 'pods=3'], env);
    await terminal.answer(CONFIRM, 'y\n');
    await terminal.answer(MANUAL, '\n');
    await terminal.prompt(MANUAL);
    expect(await shop.replicas()).toBe(0);
    await terminal.answer(MANUAL, 'done\n');
    const { code, screen } = await terminal.ended;
    expect([code, await shop.replicas(), await shop.colour()]).toEqual([0, 3, 'green']);
    expect(screen).toMatch(
      /Looked at the findings[^]*Execute this plan[^]*Take a snapshot of shop[^]*Every stage is done/,
    );

    const [{ id, ...run }, ...others] = (await shop.read('runs')).json.runs;
    expect([run.state, others]).toEqual(['succeeded', []]);
    const details = (await shop.read('audit', id)).json.entries.map(({ detail }) => detail);
    expect(details).toEqual(
      expect.arrayContaining([
        'Done: Update Deployment/web (step: Stop)',
        expect.stringMatching(/^Done by .*: Snapshot$/),
      ]),
    );
    expect((await shop.command('undo', id)).error).toContain(`undo ${id}-2, then undo ${id}-1`);
    for (const stage of [2, 1]) expect((await shop.command('undo', `${id}-${stage}`)).code).toBe(0);
    expect([await shop.replicas(), await shop.colour()]).toEqual([2, 'blue']);
    expect((await shop.read('runs', id)).json.undoneBy).toMatch(/^r\w{9}$/);
  });

  it('stops at Done if another terminal has cancelled the waiting run', async ({ expect }) => {
    const shop = await shopWith();
    const terminal = openTerminal(['run', 'window', shop.release, 'pods=3', '--yes'], env);
    await terminal.prompt(MANUAL);
    const [{ id, state }] = (await shop.read('runs')).json.runs;
    expect(state).toBe('awaiting-manual-step');
    expect(await shop.command('cancel', id)).toMatchObject({ code: 0, json: { state: 'cancelled' } });
    await terminal.answer(MANUAL, 'done\n');
    expect(await terminal.ended).toMatchObject({ code: 1, screen: expect.stringContaining('Another process') });
    expect([await shop.replicas(), (await shop.read('runs', id)).json.state]).toEqual([0, 'cancelled']);
  });

  it('keeps a secret input out of the manual step and the stored run', async ({ expect }) => {
    const shop = await shopWith();
    const terminal = openTerminal(['run', 'rotate-later', shop.release, 'password=plain-words-here', '--yes'], env);
    await terminal.answer(MANUAL, 'abort\n');
    const { screen } = await terminal.ended;
    expect(screen).toContain(`Set the password to ${MASK}.`);
    expect(screen + JSON.stringify((await shop.read('runs')).json)).not.toContain('plain-words-here');
  });

  it('says what is in effect when its credentials expire during a manual step', async ({ expect }) => {
    const shop = await shopWith();
    const proxy = await FaultProxy.start(lab);
    const terminal = openTerminal(['run', 'window', shop.release, 'pods=3', '--yes'], {
      ...env,
      KUBECONFIG: proxy.kubeconfig,
    });
    await terminal.prompt(MANUAL);
    proxy.inject(shop.namespace, { at: () => true, effect: 401, lasts: 'requests' });
    await terminal.answer(MANUAL, 'done\n');
    const { code, screen } = await terminal.ended.finally(() => proxy.stop());
    expect([code, screen.split(MANUAL).at(-1)]).toEqual([
      1,
      expect.stringMatching(/In effect from stage 1[^]*kedge resume r/),
    ]);
  });

  it('lets the prompt expire', async ({ expect }) => {
    const shop = await shopWith();
    const { code, screen } = await openTerminal(['run', 'hasty', shop.release, '--yes'], env).ended;
    expect([code, await shop.replicas()]).toEqual([1, 1]);
    expect(screen).toContain('Nobody answered the manual step "Confirm"');
  });

  it("gives an expression no Secret's data, masks an input that one makes a secret of, and reverts on a false check", async ({
    expect,
  }) => {
    const shop = await shopWith();
    for (const runbook of ['leak', 'leak-record'])
      expect((await shop.run(runbook)).error).toContain("It reads a Secret's data");
    const rotated = await shop.run('rotate', 'password=plain-words-here');
    expect([rotated.code, (await lab.get(shop.namespace, 'secret/login')).data.password]).toEqual([
      0,
      btoa('plain-words-here'),
    ]);
    expect(JSON.stringify(rotated)).not.toMatch(new RegExp(`plain-words-here|${btoa('plain-words-here')}`));

    expect((await shop.run('wrong')).json).toMatchObject({
      state: 'reverted',
      result: { message: expect.stringContaining('data.note != "shop 1" is false') },
    });
    expect(await shop.note()).toBeUndefined();
    expect((await shop.run('workflow')).json.plan.warnings.join()).toContain('is no expression');
    expect(await shop.note()).toBe('ref: ${{ github.sha }}');
  });
});
