schemaVersion: 1
name: reconcile
version: 1.0.0
summary: Have Flux or Argo CD try the deploy again
whenToUse: >
  The controller has given up, or waits for its next try, and the cause is gone. Or an Application is out of sync,
  and should be as Git has it.
risks: >
  It is a deploy. Hooks run, live edits of fields that Git sets are overwritten, and a cause that still stands fails it
  again. Kedge writes to the Application itself, so its own approvals apply, and not Argo CD's RBAC.
byHand:
  - 'With Flux: flux reconcile helmrelease NAME -n NAMESPACE --reset. Add --with-source if the source could not be fetched.'
  - 'With Argo CD: argocd app sync NAME'
verify: flux get helmrelease NAME shows Ready, or argocd app get NAME shows Synced. kedge explain RELEASE checks the pods too.
undo: A deploy cannot be taken back. Revert the change in Git.
inputs:
  force:
    type: boolean
    optional: true
    description: For Flux. Upgrade although the chart and its values are unchanged.
  prune:
    type: boolean
    optional: true
    description: For Argo CD. Delete what Git no longer has, also where its automated sync does not.
  timeout:
    type: string
    optional: true
    description: How long to wait for the controller, and then for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Deploy what Git has
    action: reconcile
    with:
      force: ${{ inputs.force }}
      prune: ${{ inputs.prune }}
      timeout: ${{ inputs.timeout }}
