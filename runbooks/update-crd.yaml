schemaVersion: 1
name: update-crd
version: 1.0.0
summary: Apply a CRD from the chart's crds/ folder, which Helm never upgrades
whenToUse: >
  The chart uses a field or a version that only its newer CRD has. Helm 4 fails on the field, and under
  Helm 3 the server drops it. The CRD comes from the chart that the newest revision stores, which holds
  no subchart.
risks: >
  A CRD serves the whole cluster, so every release that uses it gets the new schema. It refuses a schema
  that lacks a field or version of the live one, since the server would drop that data.
byHand:
  - 'See what would change: helm show crds CHART --version VERSION | kubectl diff --server-side --force-conflicts -f -'
  - 'Apply it: helm show crds CHART --version VERSION | kubectl apply --server-side --force-conflicts -f -'
  - Deploy again. If the server had dropped a field, apply that custom resource once more, since Helm sees no change in it.
verify: kubectl explain shows the new field, and kedge drift RELEASE finds the release in sync.
undo: kedge undo ID puts the old schema back, and the server then drops the new fields from every object.
inputs:
  crd:
    type: string
    description: The name of the CRD, such as scrapers.example.com.
  dropFields:
    type: boolean
    optional: true
    description: Go ahead although the new schema lacks fields of the live one.
steps:
  - name: Apply the chart's CRD
    action: update-crd
    with:
      crd: ${{ inputs.crd }}
      dropFields: ${{ inputs.dropFields }}
