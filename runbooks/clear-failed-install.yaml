schemaVersion: 1
name: clear-failed-install
version: 1.0.0
summary: Free the name of a release that never deployed, and keep its objects
whenToUse: >
  The first install failed, and the tool that deploys insists on helm install, which says that the name
  is still in use. Where you can, deploy with helm upgrade --install instead: that needs no fix.
risks: >
  The failed revisions' records are deleted, with their supplied values. Objects that the next install
  does not render stay behind, and belong to no release.
byHand:
  - 'Make sure that every revision failed: helm history RELEASE'
  - 'Save the values: helm get values RELEASE -o yaml > values.yaml'
  - 'Delete the records, and nothing else: kubectl delete secret -l owner=helm,name=RELEASE'
  - Install again under the same name. Helm takes over the objects that are there.
verify: helm install starts.
undo: It cannot be undone. No object of the release changes.
steps:
  - name: Delete the failed install's records
    action: clear-failed-install
