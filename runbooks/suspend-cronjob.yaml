schemaVersion: 1
name: suspend-cronjob
version: 1.0.0
summary: Stop a CronJob from starting Jobs, or let it start them again
whenToUse: >
  A scheduled Job does harm, or must not run during maintenance. With suspended=false, it resumes the CronJob.
risks: >
  A Job that is running goes on. Nothing reminds anyone to resume the CronJob. When it is resumed, the last run
  that it missed starts at once, unless that is past its startingDeadlineSeconds.
byHand:
  - "Suspend it, or with false resume it: kubectl patch cronjob NAME -p '{\"spec\":{\"suspend\":true}}'"
  - 'See whether a Job is still running: kubectl get jobs'
verify: kubectl get cronjob NAME shows the new value under SUSPEND.
undo: Undo the run, or run this runbook again with the other value.
inputs:
  object:
    type: object
    description: The CronJob, such as CronJob/report.
  suspended:
    type: boolean
    default: 'true'
    description: false resumes it.
steps:
  - name: Set spec.suspend
    action: suspend
    with:
      object: ${{ inputs.object }}
      suspended: ${{ inputs.suspended }}
checks:
  - check: field
    with:
      object: ${{ inputs.object }}
      field: spec.suspend
      equals: ${{ inputs.suspended }}
