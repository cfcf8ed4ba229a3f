import { beforeAll, describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { driftRemedies } from '../../../src/analysis/drift/drift-remedies.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { lab } from '../../support/lab.js';
import { siblingCases, widgetSpec } from './siblings.js';
import { admin, chartOf, defineKind, deployArgs, driftOf, newNamespace } from './support.js';

describe.each(helmMajors)('drift on Helm %i', async (major) => {
  const namespace = await newNamespace('kin');
  const cases = siblingCases(namespace, major);
  const about = (report, { body }) => report.drift.filter(({ name }) => name === body.metadata.name);
  let before, upgrade, after;

  beforeAll(async () => {
    await defineKind(`${namespace}.example.com`, 'Widget', widgetSpec);
    const deploy = deployArgs(namespace, await chartOf(cases.map(({ body }) => body)));
    await lab.helm(major, deploy);
    for (const { body, changes } of cases) {
      for (const change of changes) await change(await admin.place(refOf(body), namespace), body);
    }
    before = await driftOf(namespace, { showIgnored: true });
    // Helm goes on past an object that fails, so one upgrade tests every prediction.
    upgrade = await lab.tryHelm(major, deploy);
    after = await driftOf(namespace);
  }, 600_000);

  it.each(cases)('$title', (sibling) => {
    const drift = about(before, sibling);
    expect(drift.map(({ path }) => path)).toEqual(sibling.drift);
    const failed = new RegExp(`${sibling.body.metadata.name}\\b`).test(upgrade.stderr);
    for (const { path, nextUpgrade } of drift) {
      const kept = about(after, sibling).some((entry) => entry.path === path);
      expect(nextUpgrade, 'the next upgrade').toBe(failed ? 'fail' : kept ? 'keep' : 'revert');
    }
  });

  it.each([
    ['a sidecar', ['reapply', 'keep-live']],
    ['a deleted Job', ['reapply']],
    ['claim templates grown by recreating', ['keep-live']],
    ['a chosen node port', ['keep-live']],
    ['a claim by another release', []],
    ['a deletion that a finalizer holds up', []],
  ])('offers only fixes that can work for %s', (title, runbooks) => {
    const [entry] = about(
      before,
      cases.find((sibling) => sibling.title === title),
    );
    expect(driftRemedies(entry, { kind: 'helm' }, 'deployed').map(({ runbook }) => runbook)).toEqual(runbooks);
  });

  it('reads everything and prints no secret', () => {
    expect(before.unreadable).toEqual([]);
    expect(JSON.stringify([before, after])).not.toMatch(/sibling-secret|c2libGluZy1zZWNyZXQt/);
  });
});
