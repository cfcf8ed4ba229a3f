schemaVersion: 1
name: finish-upgrade
version: 1.1.0
summary: Apply a failed revision without force, keeping UIDs, IPs and node ports
whenToUse: >
  The newest revision failed, you still want it, and what stopped it is out of the way: it was forced,
  its writer died, or a passing error hit it. It cannot make a change that the server forbids, such as
  a new selector, and it never deletes a Service or a claim to get past one.
risks: >
  Changed pod templates restart pods. If they do not become ready, the new revision stays deployed,
  and the result says why. Objects that the revision dropped are deleted, unless their resource policy is
  keep. A hotfix is overwritten where the upgrade changes the same field, and stays elsewhere. No hook runs.
byHand:
  - 'Read why it failed: helm history RELEASE'
  - Turn force off. It is --force on Helm 3, --force-replace on Helm 4, and force_update in Terraform.
  - 'Save the values of the failed revision: helm get values RELEASE --revision FAILED -o yaml > values.yaml'
  - 'Deploy the same chart again: helm upgrade RELEASE CHART --version VERSION -f values.yaml'
  - Do not delete a Service or a claim that the error names. It would lose its IPs or its data.
verify: >
  helm history shows the newest revision as deployed, kedge explain RELEASE finds no failed upgrade, and
  kubectl rollout status ends for each workload.
undo: >
  kedge run rollback RELEASE to=LAST_GOOD. kedge undo ID returns to how the failed upgrade left the
  objects, unless the run deleted any.
inputs:
  skipHooks:
    type: boolean
    optional: true
    description: Go ahead although hooks of the upgrade have not succeeded. They will not run.
  timeout:
    type: string
    optional: true
    description: How long to wait for pods, such as 90s or 10m. The default is 5m.
steps:
  - name: Apply the failed revision as a new one
    action: finish-upgrade
    with:
      skipHooks: ${{ inputs.skipHooks }}
  - name: Wait for the release's pods
    action: wait-for-pods
    with:
      all: true
      timeout: ${{ inputs.timeout }}
