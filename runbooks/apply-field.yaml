schemaVersion: 1
name: apply-field
version: 1.0.0
summary: Replace a hand-set field that clashes with the chart by the chart's own
whenToUse: >
  An upgrade failed because the chart's field and one that someone set by hand cannot stand together,
  such as a variable with both a value and a valueFrom. This swaps one for the other in a single write.
risks: The hand-set value is lost. A change to a pod template restarts the pods, and is taken back if it breaks pods that were ready.
byHand:
  - 'Find who set the field: kubectl get KIND NAME -o yaml --show-managed-fields'
  - If its value is still needed, put it in the chart's values.
  - 'Replace the field with the form that the chart has: kubectl edit KIND NAME'
  - Deploy again.
verify: The next helm upgrade succeeds.
undo: kedge undo ID puts the hand-set value back, which blocks the upgrade again.
inputs:
  object:
    type: object
    description: The object that the server refused, as Kind/name.
  field:
    type: field
    description: The field or list item that holds both sides of the clash.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Give the field the failed revision's form
    action: apply-field
    with:
      object: ${{ inputs.object }}
      field: ${{ inputs.field }}
  - name: Wait for the pods, if it changes any
    action: wait-for-pods
    with:
      ifNotReady: revert
      timeout: ${{ inputs.timeout }}
