schemaVersion: 1
name: keep-live
version: 1.1.0
summary: Write a live hotfix into the record
whenToUse: >
  The cluster is right and the record is not: a hotfix should stay, and should stop showing as drift
  or failing upgrades on a conflict. No live value changes, and no pod restarts. It takes the whole
  release, one object, or only the fields that you name.
risks: >
  The chart and its values do not change. Put the hotfix there too, or the next deploy undoes it. This
  writes a new revision, so a bare helm rollback afterwards returns the live object to the old value.
byHand:
  - 'Read the live value: kubectl get OBJECT -o yaml'
  - Put it in the chart or in the values that the pipeline supplies.
  - 'Upgrade to the chart version that runs now: helm upgrade RELEASE CHART --version CURRENT --reuse-values --set KEY=VALUE'
verify: kedge drift RELEASE no longer lists it, and helm get manifest holds the live value.
undo: kedge undo ID writes another revision without it. The live value stays, and is drift again.
inputs:
  object:
    type: object
    optional: true
    description: One object, such as Deployment/web. The default is the whole release.
  field:
    type: field
    optional: true
    multiple: true
    description: >-
      A field of that object, or an object and its field as drift lists them, such as
      "Deployment/web spec.replicas". Give it once for each. The default is all drift.
  expect:
    type: string
    optional: true
    hidden: true
    pattern: '[0-9a-f]{8}'
    description: Leave it empty. A finding's button sets it, so that "all" means only what that finding listed.
steps:
  - name: Copy the live values into a new revision, and give their fields back to Helm
    action: keep-live
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
      all: true
      expect: ${{ inputs.expect }}
checks:
  - check: in-sync
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
      allAfter: keep-live
