schemaVersion: 1
name: recreate
version: 1.0.0
summary: Delete and create an object that the server will not change in place
whenToUse: >
  An upgrade failed on a field that can never change, and the change is meant: a Job's template, a
  selector, a StatefulSet's claim templates, a Secret's type or a roleRef. It refuses a claim, a volume,
  a Service, a namespace, a CRD and a custom resource, and any object that can change in place.
risks: >
  A Job runs again. Pods keep running wherever the new workload can adopt them or run beside them;
  otherwise the plan says that there is downtime. A claim that has grown cannot shrink. Hand edits of
  the object are lost, and the plan lists them.
byHand:
  - 'Read which object and field the server refused: helm history RELEASE'
  - 'For larger claim templates, grow each claim first: kubectl edit pvc CLAIM'
  - 'Delete a workload and keep its pods: kubectl delete KIND NAME --cascade=orphan. Delete a Job or any other object plainly.'
  - Deploy again.
  - 'After a new selector, once the new pods are ready, delete the old ReplicaSet: kubectl delete replicaset NAME'
verify: The next helm upgrade succeeds, kubectl rollout status ends, and every claim is still Bound.
undo: It cannot be undone. To go back, deploy the earlier chart, which fails on the same field, and run this again.
inputs:
  object:
    type: object
    description: The object that the server refused, as Kind/name.
  evenIfRunning:
    type: boolean
    optional: true
    description: Stop a Job that is still running.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Re-create the object as the failed revision has it
    action: recreate
    with:
      object: ${{ inputs.object }}
      evenIfRunning: ${{ inputs.evenIfRunning }}
      timeout: ${{ inputs.timeout }}
