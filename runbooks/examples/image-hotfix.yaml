schemaVersion: 1
name: image-hotfix
version: 1.0.0
summary: Ship an image without the pipeline, and record it once a person has seen it work
whenToUse: A fix must ship while the pipeline is down, to a release that Helm alone deploys.
risks: The pods restart. The next deploy brings the old image back, unless the chart's values follow.
byHand:
  - kubectl set image deployment/NAME CONTAINER=IMAGE:TAG
  - kubectl rollout status deployment/NAME
  - Check that the fix works, and commit the tag to the chart's values.
verify: kubectl get deployment NAME -o wide shows the new tag.
undo: After an abort, undo the run. That brings the old image back.
inputs:
  deployment:
    type: string
    description: The name of the Deployment. Its first container gets the tag.
  tag:
    type: string
    pattern: '\w[\w.-]{0,127}'
    description: The new tag. The repository stays as it is.
preconditions:
  - check: ${{ release.status == 'deployed' }}
    otherwise: Finish or roll back the deploy first.
steps:
  - name: See what is running
    inspect: pods
    with:
      object: Deployment/${{ inputs.deployment }}
  - name: Set the image
    action: patch
    with:
      object: Deployment/${{ inputs.deployment }}
      field: spec.template.spec.containers[0].image
      value: >-
        ${{ cel.bind(image, objects['Deployment/' + inputs.deployment].spec.template.spec.containers[0].image.split('@')[0],
          image.lastIndexOf(':') > image.lastIndexOf('/') ? image.substring(0, image.lastIndexOf(':')) : image)
        }}:${{ inputs.tag }}
  - name: Wait for the new pods
    action: wait-for-pods
    with:
      ifNotReady: revert
  - name: Read their logs
    inspect: logs
    with:
      object: Deployment/${{ inputs.deployment }}

  - name: Try the fix
    manual: >
      Check that ${{ inputs.tag }} has fixed the problem. Done writes it into the record of ${{ release.name }}.
      If it has not, abort and undo the run.

  - name: Record the image
    action: keep-live
    with:
      object: Deployment/${{ inputs.deployment }}
      field: spec.template.spec.containers[0].image
checks:
  - check: ${{ objects['Deployment/' + inputs.deployment].spec.template.spec.containers[0].image.endsWith(':' + inputs.tag) }}
