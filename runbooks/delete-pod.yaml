schemaVersion: 1
name: delete-pod
version: 1.0.0
summary: Delete one stuck pod, and wait until its replacement is ready
whenToUse: >
  One pod hangs or misbehaves, and a fresh one would work. It does not help where the template, the image or a
  setting is at fault, or where the pod is already in Terminating.
risks: >
  The pod's logs and emptyDir volumes are lost. If it is the last ready pod, the workload is down until the new
  one is ready. A StatefulSet makes the new pod only once the old one has gone.
byHand:
  - 'Keep its log: kubectl logs NAME --all-containers'
  - 'If it is ready, check that a disruption is allowed, since a deletion ignores that: kubectl get pdb'
  - 'Delete it, without --force: kubectl delete pod NAME'
  - 'Wait for the new one: kubectl get pods --watch'
verify: kubectl get pods shows a new pod, and it is ready.
undo: It cannot be undone.
inputs:
  object:
    type: object
    description: A pod of one of the release's workloads, such as Pod/db-0.
  ignoreBudget:
    type: boolean
    optional: true
    description: Delete a ready pod although its PodDisruptionBudget allows no disruption.
  evenIfRunning:
    type: boolean
    optional: true
    description: Stop a Job's pod that is still running.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Delete the pod
    action: delete-pod
    with:
      object: ${{ inputs.object }}
      ignoreBudget: ${{ inputs.ignoreBudget }}
      evenIfRunning: ${{ inputs.evenIfRunning }}
  - name: Wait for its replacement
    action: wait-for-pods
    with:
      timeout: ${{ inputs.timeout }}
