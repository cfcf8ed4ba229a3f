schemaVersion: 1
name: cancel-uninstall
version: 1.0.0
summary: Keep a release that is stuck in uninstalling
whenToUse: >
  An uninstall stopped halfway, the release is to stay, and you have seen that the job or terminal that
  started the uninstall is gone. To be rid of the release instead, run helm uninstall --no-hooks.
risks: >
  What the uninstall has deleted, and what its pre-delete hooks have done, is not brought back. Those
  hooks' Jobs are deleted, also if they are still running.
byHand:
  - Make sure that no helm uninstall is still running.
  - 'Delete the Job of any pre-delete hook: kubectl delete job NAME'
  - 'Roll back to the revision that is uninstalling, which also creates missing objects anew: helm rollback RELEASE REVISION'
verify: helm status no longer says uninstalling, and helm upgrade starts.
undo: Run helm uninstall again.
steps:
  - name: Cancel the uninstall
    action: cancel-uninstall
