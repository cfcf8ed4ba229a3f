/**
 * Every folder of src, highest first. A file imports only from its own folder or from a later row, so no circle can
 * form among folders. Folders in one row do not import each other. docs/architecture.md says what each is for.
 */
const rows = [
  [''],
  ['app/cli'],
  ['app/doctor'],
  ['app/server'],
  ['app/slack'],
  ['commands'],
  ['workflows'],
  ['workflows/timeline', 'workflows/proposals'],
  ['workflows/alerts', 'workflows/watches'],
  ['workflows/announcements'],
  ['workflows/runs', 'workflows/reports'],
  ['workflows/access'],
  ['workflows/audit'],
  ['remediation/runbooks'],
  ['remediation/actions', 'remediation/checks', 'remediation/inspections'],
  ['remediation/expressions'],
  ['remediation/actions/edits'],
  ['remediation/engine/execute', 'remediation/engine/plan'],
  ['remediation/engine/journal'],
  ['remediation/engine'],
  ['analysis/preflight', 'analysis/blame', 'analysis/timeline'],
  ['analysis/preflight/pods'],
  ['analysis/explain'],
  ['analysis/explain/diagnoses'],
  ['states', 'refusals', 'harm', 'workloads', 'references', 'controllers'].map(
    (name) => `analysis/explain/diagnoses/${name}`,
  ),
  ['analysis/explain/refusals', 'analysis/explain/harm', 'analysis/explain/states', 'analysis/explain/workloads'],
  ['analysis/explain/references', 'analysis/explain/controllers'],
  ['analysis/explain/failures', 'analysis/explain/history', 'analysis/explain/versions'],
  ['analysis/explain/observation'],
  ['analysis/repairs'],
  ['analysis/drift', 'analysis/diff', 'analysis/health'],
  ['sources/releases', 'sources/pinning', 'sources/journals'],
  ['sources/operator'],
  ['sources/flux', 'sources/argocd', 'sources/values'],
  ['sources/helm', 'sources/values/templates'],
  ['platform/clusters', 'platform/slack-api', 'platform/forges'],
  ['platform/kube', 'platform/redis', 'platform/config'],
  ['model/run'],
  ['model/finding', 'model/field-ownership', 'model/values-file'],
  ['model/release', 'model/schema', 'model/masking'],
  ['model/manifest', 'model/credentials', 'model/view'],
  ['base'],
];

const filesIn = (folder) => `^src/${folder && `${folder}/`}[^/]+$`;

export default {
  forbidden: [
    { name: 'no-circle', severity: 'error', from: {}, to: { circular: true } },
    { name: 'no-unresolved-import', severity: 'error', from: {}, to: { couldNotResolve: true } },
    ...rows.flatMap((row, index) =>
      row.map((folder) => ({
        name: 'only-lower-folders',
        comment: 'Move what both need into a lower folder, or pass it in from above.',
        severity: 'error',
        from: { path: filesIn(folder) },
        to: {
          pathNot: ['^node_modules/', ...[folder, ...rows.slice(index + 1).flat()].map(filesIn)],
          dependencyTypesNot: ['core'],
        },
      })),
    ),
    {
      name: 'folder-without-a-row',
      comment: 'Give the new folder its place in .dependency-cruiser.js.',
      severity: 'error',
      from: { path: '^src/', pathNot: rows.flat().map(filesIn) },
      to: {},
    },
    {
      name: 'model-is-pure',
      severity: 'error',
      from: { path: '^src/model/' },
      to: {
        path: [
          '^(fs|net|tls|http|https|child_process|os)(/|$)',
          '^node_modules/(ioredis|bullmq|undici|@kubernetes)/',
          'text-file',
        ],
      },
    },
  ],
  options: {
    doNotFollow: { path: '^node_modules/' },
    // Type imports count.
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
