schemaVersion: 1
name: maintenance-window
version: 1.0.0
summary: Stop a workload while a person works on its database, and start it again
whenToUse: Nothing may write to the database during a migration or a restore.
risks: >
  The workload is down from the first stage until the second has ended. If the manual step is aborted or
  expires, it stays down until you undo the run. The CronJob is resumed even if it was suspended before.
byHand:
  - kubectl patch cronjob NAME -p '{"spec":{"suspend":true}}'
  - kubectl scale deployment NAME --replicas=0
  - Do the maintenance.
  - kubectl scale deployment NAME --replicas=COUNT
  - kubectl patch cronjob NAME -p '{"spec":{"suspend":false}}'
verify: kubectl get pods shows the workload's pods ready again.
undo: After an abort, undo the run. That starts the workload and the CronJob again.
inputs:
  deployment:
    type: string
    description: The name of the Deployment to stop.
  cronjob:
    type: string
    optional: true
    description: The name of a CronJob that must not run meanwhile.
  catchUp:
    type: boolean
    default: false
    description: Run that CronJob once afterwards.
preconditions:
  - check: ${{ release.status == 'deployed' }}
    otherwise: Finish or roll back the deploy first.
  - check: ${{ ('Deployment/' + inputs.deployment) in manifest }}
    otherwise: Name one of the release's Deployments.
steps:
  - name: See what is running
    inspect: pods
  - name: Hold the CronJob
    when: ${{ has(inputs.cronjob) }}
    action: suspend
    with:
      object: CronJob/${{ inputs.cronjob }}
  - name: Stop the workload
    action: scale
    with:
      object: Deployment/${{ inputs.deployment }}
      replicas: 0
  - name: Wait until its pods have stopped
    action: wait
    with:
      object: Deployment/${{ inputs.deployment }}

  - name: Maintenance
    manual: Deployment/${{ inputs.deployment }} is stopped. Take a snapshot of the database, and then do the maintenance.
    timeout: 4h

  - name: Start the workload
    action: scale
    with:
      object: Deployment/${{ inputs.deployment }}
      # The count that the chart gives it.
      replicas: ${{ manifest['Deployment/' + inputs.deployment].spec.?replicas.orValue(1) }}
  - name: Wait for its pods
    action: wait-for-pods
  - name: Release the CronJob
    when: ${{ has(inputs.cronjob) }}
    action: suspend
    with:
      object: CronJob/${{ inputs.cronjob }}
      suspended: false
  - name: Catch up
    when: ${{ has(inputs.cronjob) && inputs.catchUp }}
    action: run-job
    with:
      object: CronJob/${{ inputs.cronjob }}
  - name: See what is running now
    inspect: pods
