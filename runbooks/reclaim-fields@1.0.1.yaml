schemaVersion: 1
name: reclaim-fields
version: 1.0.1
summary: Give fields that another tool now owns back to Helm
whenToUse: >
  A server-side upgrade, Helm 4's default, fails with "Apply failed with 1 conflict", or is going to.
  Someone wrote a chart field with kubectl, and owns it now. Copying their value into the chart helps
  only once: they stay co-owner, and the next change conflicts again.
risks: >
  No value changes and no pod restarts, but the next upgrade then replaces the hotfix with the chart's
  value. The plan lists each such value. A controller, such as an autoscaler, takes its field back:
  take that field out of the chart instead. No revision is written.
byHand:
  - 'See who owns what: kubectl get OBJECT -o yaml --show-managed-fields'
  - Put each live value that should stay into the chart's values.
  - 'Upgrade with --force-conflicts, which overwrites the rest, in every object of the release.'
  - For a field whose value does not change, remove it from the other manager's entry in metadata.managedFields with kubectl edit --show-managed-fields.
verify: kedge explain RELEASE finds no ownership-conflict, and helm upgrade succeeds without --force-conflicts.
undo: kedge undo ID gives the fields back to their earlier owners.
inputs:
  object:
    type: object
    description: The object, such as Deployment/web.
  field:
    type: field
    optional: true
    description: One field. The default is every field that the deployed revision, or a failed one after it, sets.
steps:
  - name: Make Helm the owner of the fields
    action: reclaim-fields
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
