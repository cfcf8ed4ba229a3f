schemaVersion: 1
name: reapply
version: 1.1.0
summary: Make one live object or field match the record again
whenToUse: >
  The record is right and the cluster is not: a field was changed, removed or added by hand, or an
  object was deleted. With a field, scaled replicas and every other hotfix stay as they are.
risks: >
  The drift may be someone's hotfix, so ask first. A field of a pod template restarts the pods, and
  is taken back if it breaks pods that were ready.
  A re-created Service gets new IPs, a re-created claim is empty, and a re-created Job runs again.
byHand:
  - 'Read the recorded value: helm get manifest RELEASE'
  - 'On Helm 3, set it back: kubectl edit OBJECT'
  - On Helm 4, an edit leaves the field with kubectl, and the next upgrade that changes it fails on a conflict. Give that upgrade --force-conflicts, knowing that it also discards other hotfixes.
  - 'For a deleted object: helm upgrade RELEASE CHART --version CURRENT --reuse-values'
verify: kedge drift RELEASE no longer lists it.
undo: kedge undo ID puts the drifted value back, or deletes the re-created object. No revision is written either way.
inputs:
  object:
    type: object
    description: The object, such as Deployment/web.
  field:
    type: field
    optional: true
    description: One field. The default is all of the object's drift.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Write the recorded value to the live object
    action: reapply
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
  - name: Wait for the pods, if it changes any
    action: wait-for-pods
    with:
      ifNotReady: revert
      timeout: ${{ inputs.timeout }}
checks:
  - check: in-sync
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
