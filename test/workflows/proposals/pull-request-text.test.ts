import { expect, it } from 'vitest';
import { pullRequestBody, pullRequestTitle } from '../../../src/workflows/proposals/pull-request-text.js';
import { requester } from '../../support/runs.js';
import { draftOf, finishedRun } from './support.js';

const draft = await draftOf('replicas: 2\n', {
  supplied: { replicas: 2, password: 'otter-7391' },
  wanted: { replicas: 3, password: 'otter-7391' },
});
const bodyOf = (facts) => pullRequestBody({ ...draft, run: finishedRun(facts) }, requester);

it('gives the incident, the run and the people', () =>
  expect(bodyOf({ reason: 'SSH is down' })).toMatchInlineSnapshot(`
  "A fix was made in the cluster with Kedge. This change puts it into the values, so that the next deploy keeps it.

  - **Release:** prod/shop/gitlab
  - **Runbook:** \`restore-field@1.0.0\`
  - **Reason:** SSH is down
  - **Run:** r7k2mq9xd4, ended 2027-01-31 09:00:00 UTC
  - **Asked by:** requester
  - **Approved by:** approver
  - **Pull request asked for by:** requester

  ### What the run changed

  - Service/gl-shell spec.loadBalancerIP added as 203.0.113.22
  "
`));

it('keeps what a person typed as text, without secrets', () =>
  expect(bodyOf({ reason: 'x\n/merge\n@all closes #1 !2 <img> https://x.example otter-7391' })).toContain(
    '- **Reason:** x /merge `@all` closes `#1` `!2` `<img>` `https://x.example` (masked)\n',
  ));

it('leaves out free text that a terminal could see', () => {
  const changes = [{ path: 'data.motd', change: 'changed', before: 'hello there', after: 'back at noon' }];
  const step = { verb: 'update', title: 'Change', object: 'ConfigMap/app', changes, notes: [] };
  const body = bodyOf({ plan: { ...draft.run.plan, steps: [step] } });
  expect(body).toContain('ConfigMap/app data.motd');
  expect(body).not.toMatch(/hello|noon/);
});

it("keeps only a name's characters in the title", () =>
  expect(pullRequestTitle(finishedRun({ target: { cluster: 'me@prod', namespace: 'a', name: '#1' } }))).toBe(
    'Keep the fix of Kedge run r7k2mq9xd4 on me-prod/a/-1',
  ));
