schemaVersion: 1
name: adopt-object
version: 1.0.1
summary: Let a release take over an object that already exists
whenToUse: >
  helm upgrade fails with "exists and cannot be imported into the current release", and the existing
  object is the one that the chart means. It is refused if another release lists the object.
risks: >
  The next upgrade replaces each live value that the chart sets; other fields stay. From then on, a
  rollback to an earlier revision deletes the object, as does an uninstall, unless the chart annotates
  it helm.sh/resource-policy: keep. No revision is written.
byHand:
  - 'Make sure that no other release has it: read its meta.helm.sh/release-name annotation, and helm get manifest of that release.'
  - 'Compare it with what the chart renders: helm template RELEASE CHART | kubectl diff -f -'
  - 'kubectl annotate --overwrite OBJECT meta.helm.sh/release-name=RELEASE meta.helm.sh/release-namespace=NAMESPACE'
  - 'kubectl label --overwrite OBJECT app.kubernetes.io/managed-by=Helm'
  - Upgrade. On Helm 4, add --force-conflicts this once if the chart's values differ from the live ones.
verify: helm upgrade no longer fails on this object.
undo: >
  Before the upgrade, kedge undo ID, or remove the label and the two annotations. After it, annotate
  the object helm.sh/resource-policy=keep before you take it out of the chart.
inputs:
  object:
    type: object
    description: The existing object, such as ConfigMap/billing-flags.
steps:
  - name: Mark the object as the release's
    action: adopt-object
    with:
      object: ${{ inputs.object }}
