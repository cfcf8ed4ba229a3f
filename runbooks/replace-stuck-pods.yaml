schemaVersion: 1
name: replace-stuck-pods
version: 1.0.0
summary: Delete the broken pods that hold up a StatefulSet's rollout
whenToUse: >
  A StatefulSet was fixed or rolled back, but a pod of the bad template is still there. Kubernetes waits for
  that pod to become ready before it replaces any, so it waits for ever. No ready pod is deleted, and no claim.
risks: The pod's logs and emptyDir volumes are lost.
byHand:
  - 'Find the unready pod whose controller-revision-hash label is not the status.updateRevision of the StatefulSet: kubectl get pods -L controller-revision-hash'
  - 'Delete it: kubectl delete pod NAME'
  - 'Wait for the new one: kubectl rollout status statefulset/NAME'
verify: Every pod of the StatefulSet is ready.
undo: It cannot be undone. The StatefulSet makes a new pod with the same name and claims.
inputs:
  object:
    type: object
    description: The StatefulSet, such as StatefulSet/db.
steps:
  - name: Delete the stuck pods
    action: replace-stuck-pods
    with:
      object: ${{ inputs.object }}
  - name: Wait for the new pods
    action: wait-for-pods
    with:
      object: ${{ inputs.object }}
