schemaVersion: 1
name: pin-source
version: 1.0.1
summary: Pin a Flux source to one tag, commit or digest
target: object
whenToUse: >
  A GitRepository or OCIRepository follows a branch or a range, or serves something other than the tag
  that it names. Give a tag to go to a release, or the current commit or digest to stop where you are.
risks: >
  Going back to a tag from the head of a branch is a downgrade, of the chart and of every version that it
  pins. It does not undo data migrations. It affects everything that uses the source. Make the same change in
  Git, or Flux adds the old ref again next to this one.
byHand:
  - 'See what is served now: kubectl get KIND/NAME -n NAMESPACE -o jsonpath={.status.artifact.revision}'
  - 'See which commits the pin would remove: git log TAG..COMMIT'
  - In Git, leave exactly one field in spec.ref of the source. With several, Flux follows one and ignores the rest.
  - 'To apply it at once: kubectl patch KIND/NAME -n NAMESPACE --type=json -p ''[{"op":"add","path":"/spec/ref","value":{"tag":"TAG"}}]'''
  - Old versions of Flux add a branch to spec.ref again. A tag takes precedence over it. A commit must be on that branch.
  - 'If a chart in Git has the same version at both commits, Flux redeploys it only with reconcileStrategy: Revision in the HelmRelease.'
verify: >
  flux get sources all -n NAMESPACE shows the pin as the revision, and kedge diff RELEASE shows what the
  deploy that followed changed.
undo: >
  kedge undo ID, or put the old spec.ref back, in Git too.
inputs:
  tag:
    type: string
    optional: true
    description: The tag, such as 1.12.0. Give one of tag, commit and digest.
  commit:
    type: string
    optional: true
    description: The whole commit hash, for a GitRepository.
  digest:
    type: string
    optional: true
    description: The digest, with sha256 and a colon first, for an OCIRepository.
steps:
  - name: Leave the pin as the only ref
    action: pin-source
    with:
      tag: ${{ inputs.tag }}
      commit: ${{ inputs.commit }}
      digest: ${{ inputs.digest }}
