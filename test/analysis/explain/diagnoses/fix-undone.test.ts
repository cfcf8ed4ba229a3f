import { expect, it } from 'vitest';
import { buildObservation } from '../../../../lab/builders/observation.js';
import { fixUndone } from '../../../../src/analysis/explain/diagnoses/fix-undone.js';
import { parsePath } from '../../../../src/model/manifest/field-path.js';
import { service } from '../../../support/objects.js';
import { failed, has, ip, lacks, restored, running, signed } from './repaired-releases.js';
import { says } from './table.js';

async function diagnose(spec) {
  const seen = await buildObservation(spec);
  return fixUndone.diagnose(seen, { seen, writes: spec.writes ?? [] });
}

const IMAGE = 'spec.template.spec.containers[name=web].image';
const at = (time) => ({ info: { last_deployed: `2026-03-01T${time}:00Z` } });
const wrote = (before, after, run = {}) => ({
  run: { id: 'r7', runbook: 'image-hotfix', requester: 'alice', finishedAt: '2026-03-01T10:00:00Z', ...run },
  uid: 'uid-web',
  fields: [{ path: parsePath(IMAGE), before: `example/web:${before}`, after: `example/web:${after}` }],
  formerOwners: [],
});
const hotfix = wrote('1.4', '1.4-hotfix');
const redeployed = [running('1.4', at('09:00')), running('1.4', at('11:00'))];
const rollback = signed('rollback@1.1.0', 'r3');

// prettier-ignore
const findings = {
  'a field that the next deploy dropped again': [{ revisions: [has, lacks, restored, lacks] }, {
    severity: 'warning',
    summary: 'Revision 4 undid the fix of run r1 (Service/web spec.loadBalancerIP).',
    remedies: [{ runbook: 'restore-field', inputs: { object: 'Service/web', field: 'spec.loadBalancerIP', from: 3 } }],
    sourceChange: { values: { service: { loadBalancerIP: ip } } },
    follows: [{ code: 'field-dropped', subject: 'Service/web spec.loadBalancerIP' }],
  }],
  'it as information after a further deploy': [{ revisions: [has, lacks, restored, lacks, lacks] }, { severity: 'info', summary: says('Revision 4') }],
  'it as a warning still after another run': [{ revisions: [has, lacks, restored, lacks, { objects: [service({ sessionAffinity: 'ClientIP' })], ...signed('keep-live@1.1.0', 'r2') }] }, { severity: 'warning' }],
  'a helm rollback to before the fix': [{ revisions: [has, lacks, restored, { ...lacks, description: 'Rollback to 2' }] }, { severity: 'warning' }],
  'an upgrade that Kedge finished': [{ revisions: [has, lacks, restored, { ...lacks, ...failed }, { ...lacks, ...signed('finish-upgrade@1.1.0', 'r2') }] }, { summary: says('Revision 5 undid the fix of run r1') }],
  'a deploy of what was rolled back, as information': [{ revisions: [running('1.0'), running('1.1'), running('1.0', rollback), running('1.1')] }, { severity: 'info', summary: 'Revision 4 undid the rollback of run r3.', remedies: [] }],
  'a live fix, from its journal': [{ revisions: redeployed, writes: [hotfix] }, { severity: 'warning', summary: says('Revision 2 undid the fix of run r7'), sourceChange: { values: { image: { tag: '1.4-hotfix' } } } }],
};

it.each(Object.entries(findings))('reports %s', async (_name, [spec, expected]) => {
  expect(await diagnose(spec)).toMatchObject([expected]);
});

// prettier-ignore
const quiet = {
  'a deploy that has the fix': { revisions: [has, lacks, restored, has] },
  'a fix that a later deploy has': { revisions: [has, lacks, restored, lacks, has] },
  'a fix that was made again': { revisions: [has, lacks, restored, lacks, { ...has, ...signed('restore-field@1.1.0', 'r2') }] },
  'a field that was removed after the source had it': { revisions: [has, lacks, restored, has, lacks] },
  'a fix with unknown revisions after it': { revisions: [has, lacks, restored, { ...lacks, number: 9 }] },
  'a third value': { revisions: [has, lacks, restored, { objects: [service({ loadBalancerIP: '192.0.2.9' })] }] },
  'a deploy that failed': { revisions: [has, lacks, restored, { ...lacks, ...failed }] },
  'an undo': { revisions: [has, lacks, restored, { ...lacks, ...signed('undo of r1 (restore-field)', 'r4') }] },
  'a fix that the live object still has': { revisions: [has, lacks, restored, lacks], edits: [{ object: 'Service/web', field: 'spec.loadBalancerIP', value: ip }] },
  'a deploy of more than 14 days ago': { revisions: [has, lacks, restored, { ...lacks, info: { last_deployed: '2026-02-01T00:00:00Z' } }] },
  'a new version after a rollback': { revisions: [running('1.0'), running('1.1'), running('1.0', rollback), running('1.2')] },
  'a live fix that a new version replaced': { revisions: [redeployed[0], running('1.5', at('11:00'))], writes: [hotfix] },
  'a live fix that is gone with no deploy since': { revisions: [running('1.4', at('08:00')), redeployed[0]], writes: [hotfix] },
  'a live fix that undo took back': { revisions: redeployed, writes: [wrote('1.4-hotfix', '1.4', { id: 'r8', runbook: 'undo' }), hotfix] },
  'a live fix that a person took back': { revisions: redeployed, writes: [hotfix], edits: [{ object: 'Deployment/web', field: IMAGE, value: 'example/web:1.4' }] },
  'a hand edit that was reverted, and then committed': { revisions: [redeployed[0], running('1.5', at('11:00'))], writes: [wrote('1.5', '1.4', { runbook: 'put-back' })] },
};

it.each(Object.entries(quiet))('is quiet about %s', async (_name, spec) => {
  expect(await diagnose(spec)).toEqual([]);
});
