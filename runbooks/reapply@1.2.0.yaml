schemaVersion: 1
name: reapply
version: 1.2.0
summary: Revert live changes to what Helm deployed
whenToUse: >
  The record is right and the cluster is not: a field was changed, removed or added by hand, or an
  object was deleted. It takes the whole release, one object, or only the fields that you name.
risks: >
  The drift may be someone's hotfix, so ask first. Reverting a field of a pod template restarts the
  pods. If that breaks pods that were ready, Kedge puts every live value back.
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
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Write the recorded values to the live objects
    action: reapply
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
      all: true
      expect: ${{ inputs.expect }}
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
      allAfter: reapply
