schemaVersion: 1
name: rollback
version: 1.1.0
summary: Return to an earlier revision, with every change and deletion previewed
whenToUse: >
  An upgrade failed halfway or did harm, and all of it should go, images included. To bring back one
  field and keep the rest, use restore-field. It refuses a revision with an API that the cluster no
  longer serves, since that would block every later upgrade.
risks: >
  Images go back, but data and migrations do not. Objects that the revision lacks are deleted, claims
  and adopted objects too, unless their resource policy is keep. A hotfix is overwritten where the
  revisions differ in the same field, and stays elsewhere. No hook runs. If the pods do not become
  ready, the rollback stays in effect, and the result says why.
byHand:
  - 'Choose the revision: helm history RELEASE'
  - 'See what changes and what is deleted: compare helm get manifest RELEASE with helm get manifest RELEASE --revision TO'
  - 'Check that the cluster serves every apiVersion in it: kubectl api-versions'
  - 'Always give the number, since the revision before may be a failed one: helm rollback RELEASE TO'
  - 'Wait for each workload: kubectl rollout status OBJECT'
  - Revert the change in the pipeline too, or its next deploy brings it back.
verify: >
  helm history shows the newest revision as deployed, kedge diff RELEASE TO shows no change, and
  kubectl rollout status ends for each workload.
undo: >
  kedge undo ID, unless the run deleted objects. Otherwise roll back to the revision before it, which
  creates them anew and empty.
inputs:
  to:
    type: integer
    min: 1
    description: The revision to return to, from history.
  skipHooks:
    type: boolean
    optional: true
    description: Go ahead although that revision has rollback hooks. They will not run.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Apply the earlier revision as a new one
    action: rollback
    with:
      to: ${{ inputs.to }}
      skipHooks: ${{ inputs.skipHooks }}
  - name: Wait for the release's pods
    action: wait-for-pods
    with:
      all: true
      timeout: ${{ inputs.timeout }}
