schemaVersion: 1
name: restore-field
version: 1.1.0
summary: Bring back one field that a revision dropped, in the record and live
whenToUse: >
  A deploy removed a field that should have stayed, and you cannot roll back, because that would take
  images back too. Editing the live object does not unblock a pipeline: its diff reads Helm's record.
risks: >
  It writes a new revision, so a bare helm rollback afterwards removes the field again, live too. A field
  of a pod template restarts the pods. If they do not become ready, the repair stays, and the result says
  why. The next deploy drops the field again unless its cause is fixed too.
byHand:
  - 'Find the last good value: helm get manifest RELEASE --revision FROM'
  - Put the lost value back in the values that the pipeline supplies, or fix the chart.
  - 'Upgrade to the chart version that runs now, changing nothing else: helm upgrade RELEASE CHART --version CURRENT --reuse-values --set KEY=VALUE'
  - If someone set the field by hand, add --force-conflicts on Helm 4 to the first upgrade that changes it.
verify: >
  helm get manifest and the live object both hold the value, and kedge diff RELEASE shows nothing else.
undo: >
  kedge undo ID, or helm rollback RELEASE to the revision before the repair.
inputs:
  object:
    type: object
    description: The object that lost the field, such as Service/gl-shell.
  field:
    type: field
    description: The field, such as spec.loadBalancerIP.
  from:
    type: integer
    min: 1
    optional: true
    description: The revision to take it from. The default is the latest earlier one that has it.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Put the field back in a new revision
    action: restore-field
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
      from: ${{ inputs.from }}
  - name: Set it on the live object, and hand it to Helm
    action: reapply
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
  - name: Wait for the pods, if it changes any
    action: wait-for-pods
    with:
      timeout: ${{ inputs.timeout }}
checks:
  - check: in-sync
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
