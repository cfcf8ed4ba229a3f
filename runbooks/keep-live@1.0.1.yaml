schemaVersion: 1
name: keep-live
version: 1.0.1
summary: Write a live hotfix into the record
whenToUse: >
  The cluster is right and the record is not: a hotfix should stay, and should stop showing as drift
  or failing upgrades on a conflict. No live value changes, and no pod restarts.
risks: >
  The chart and its values do not change, so the next deploy loses the hotfix unless they follow. It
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
    description: The object, such as Deployment/web.
  field:
    type: field
    optional: true
    description: One field. The default is all of the object's drift.
steps:
  - name: Copy the live value into a new revision, and hand it to Helm
    action: keep-live
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
checks:
  - check: in-sync
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
