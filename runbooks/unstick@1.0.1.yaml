schemaVersion: 1
name: unstick
version: 1.0.1
summary: Mark a pending revision as failed, once its Helm process has stopped
whenToUse: >
  Helm says that another operation is in progress, and you have checked that the pipeline job or helm command
  that started it has ended. A pending revision looks the same whether Helm is still running or not, however
  old it is. This runbook refuses while a hook runs, and on the revision of a Kedge run that has not ended.
risks: >
  If Helm is still running, two deploys can write the same objects at once. Live objects stay as Helm left
  them, so follow with a deploy, finish-upgrade or rollback.
byHand:
  - 'Find the pending revision and when it began: helm history RELEASE'
  - Find the pipeline job or terminal that started it, and make sure that it has ended.
  - 'Make sure that no hook still runs: helm get hooks RELEASE, then kubectl get jobs,pods'
  - 'Go back to the last deployed revision, which Helm allows while one is pending: helm rollback RELEASE LAST_GOOD'
  - Do not delete the pending record. Helm would lose track of the objects that are only in that revision.
verify: helm history shows the revision as failed, and helm upgrade starts.
undo: There is nothing to undo. No live object changes, and the record keeps its manifest and values.
inputs:
  writerIsDead:
    type: boolean
    optional: true
    description: True once you have checked that the Helm process has stopped. If it is left out, approving the plan confirms that.
steps:
  - name: Mark the pending revision as failed
    action: unstick
    with:
      writerIsDead: ${{ inputs.writerIsDead }}
