schemaVersion: 1
name: run-job
version: 1.0.0
summary: Run a CronJob's Job now, and wait until it has completed
whenToUse: >
  A scheduled run failed or was missed, or its work, such as a backup, is needed before the next one is due.
risks: >
  What the Job does cannot be undone. The CronJob's concurrencyPolicy does not count it, so a scheduled run can
  start beside it. If the wait ends first, or the run is cancelled, the Job goes on.
byHand:
  - 'See that none of its Jobs is running: kubectl get jobs'
  - 'Start it: kubectl create job NAME-manual --from=cronjob/NAME'
  - 'Wait for it: kubectl wait --for=condition=complete job/NAME-manual --timeout=5m'
verify: kubectl get jobs shows the new Job as Complete.
undo: It cannot be undone. To stop the Job while it runs, delete it with kubectl.
inputs:
  object:
    type: object
    description: The CronJob, such as CronJob/backup.
  evenIfRunning:
    type: boolean
    optional: true
    description: Start it beside a running Job, although the concurrencyPolicy allows only one.
  timeout:
    type: string
    optional: true
    description: How long to wait for the Job, such as 90s or 30m. The default is 5m.
steps:
  - name: Start the Job
    action: run-job
    with:
      object: ${{ inputs.object }}
      evenIfRunning: ${{ inputs.evenIfRunning }}
  - name: Wait for the Job
    action: wait-for-pods
    with:
      timeout: ${{ inputs.timeout }}
