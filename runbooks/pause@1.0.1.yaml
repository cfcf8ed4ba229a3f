schemaVersion: 1
name: pause
version: 1.0.1
summary: Stop Flux or Argo CD from deploying, so that a hotfix stays
whenToUse: >
  You have made a live edit, or are about to, and the release's controller would overwrite it before Git has
  the change.
risks: >
  No change in Git reaches the release until you run unpause, not even the real fix. Kedge reports the pause
  as a finding until then. An ApplicationSet, or a parent resource that sets the same field, undoes the pause.
byHand:
  - 'With Flux: flux suspend helmrelease NAME -n NAMESPACE'
  - 'With Argo CD 3.1 or later: kubectl patch application NAME -n argocd --type=merge -p ''{"spec":{"syncPolicy":{"automated":{"enabled":false}}}}'''
  - 'With an older Argo CD: note its sync policy, then argocd app set NAME --sync-policy none'
  - Tell your team, since the cluster does not record who paused it or why.
verify: kedge explain RELEASE shows the finding paused, with your name and reason.
undo: kedge run unpause RELEASE, which shows first what the controller will overwrite.
inputs:
  reason:
    type: string
    optional: true
    description: Why, for whoever finds the pause. The run's --reason takes its place.
steps:
  - name: Pause the controller
    action: pause
    with:
      reason: ${{ inputs.reason }}
checks:
  - check: paused
