schemaVersion: 1
name: delete-hook
version: 1.0.0
summary: Delete the object that an earlier run of a hook left behind
whenToUse: >
  Helm cannot run a hook because its object still exists, as when the delete policy removes it only after
  a success. It refuses a Job that is still running, a claim, and an object that no hook made.
risks: The logs of the hook's last run are lost. The next deploy runs the hook again.
byHand:
  - 'Read why it failed, while the logs exist: kubectl logs job/NAME'
  - 'Make sure that it has ended: kubectl get job NAME'
  - 'Delete it: kubectl delete job NAME'
  - Add before-hook-creation to its helm.sh/hook-delete-policy, and deploy again.
verify: The next helm upgrade runs the hook.
undo: It cannot be undone. The next deploy creates the object anew.
inputs:
  object:
    type: object
    description: The hook's object, such as Job/migrate.
  evenIfRunning:
    type: boolean
    optional: true
    description: Stop a Job that is still running.
steps:
  - name: Delete the left-over object
    action: delete-hook
    with:
      object: ${{ inputs.object }}
      evenIfRunning: ${{ inputs.evenIfRunning }}
