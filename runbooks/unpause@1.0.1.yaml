schemaVersion: 1
name: unpause
version: 1.0.1
summary: Let Flux or Argo CD deploy again, after showing what it will overwrite
whenToUse: The release is paused, and every live change that you want to keep is in Git.
risks: >
  The controller overwrites the live edits that the plan lists, and deploys whatever has changed in Git
  meanwhile. Kedge cannot show what a new commit renders, or see a change behind valuesFrom.
byHand:
  - 'See the live edits: kedge drift RELEASE'
  - 'With Flux: flux resume helmrelease NAME -n NAMESPACE'
  - 'With Argo CD 3.1 or later: kubectl patch application NAME -n argocd --type=merge -p ''{"spec":{"syncPolicy":{"automated":{"enabled":null}}}}'''
  - 'With an older Argo CD: put back the sync policy that the annotation kedge/paused-sync-policy holds.'
verify: kedge explain RELEASE no longer shows the finding paused.
undo: What the controller has overwritten does not come back. Run pause, and make the edit again.
inputs:
  timeout:
    type: string
    optional: true
    description: How long to wait for the controller, and then for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Lift the pause
    action: unpause
    with:
      timeout: ${{ inputs.timeout }}
