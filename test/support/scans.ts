export const finding = (release, facts = {}) => ({
  cluster: 'prod',
  namespace: 'shop',
  release,
  code: 'live-drift',
  subject: 'Deployment/web spec.replicas',
  severity: 'warning',
  summary: 'Deployment/web spec.replicas is 5, recorded as 2.',
  cause: 'kubectl wrote it.',
  evidence: ['Compared with revision 1.'],
  driver: null,
  remedy: { runbook: 'reapply', inputs: { object: 'Deployment/web' }, label: 'Put it back' },
  alternatives: [],
  advice: null,
  ...facts,
});

export const scan = (findings, facts = {}) => ({
  cluster: 'prod',
  scope: '*',
  at: '2026-03-02T08:00:00.000Z',
  gaps: [],
  unchecked: [],
  releases: 10,
  findings,
  ...facts,
});
