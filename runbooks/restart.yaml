schemaVersion: 1
name: restart
version: 1.0.0
summary: Roll a workload's pods, and wait until the new ones are ready
whenToUse: >
  A ConfigMap or Secret changed, and the pods still run with what they read when they started.
risks: >
  The new settings take effect, so a bad one shows now. A workload with one pod and no surge, such as a
  StatefulSet, is down until that pod is ready again.
byHand:
  - 'Roll the pods: kubectl rollout restart KIND/NAME'
  - 'Wait for them: kubectl rollout status KIND/NAME'
  - Put a checksum of the ConfigMap or Secret in the pod template's annotations, so that a later change rolls the pods by itself.
verify: kubectl get pods shows only new pods, and all are ready.
undo: A restart cannot be taken back. To return to the old settings, roll the release back, and restart again.
inputs:
  object:
    type: object
    description: A Deployment, StatefulSet or DaemonSet, as Kind/name.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Roll the pods
    action: restart
    with:
      object: ${{ inputs.object }}
  - name: Wait for the new pods
    action: wait-for-pods
    with:
      object: ${{ inputs.object }}
      timeout: ${{ inputs.timeout }}
