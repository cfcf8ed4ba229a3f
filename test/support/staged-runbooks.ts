/** The bodies of runbooks with inspections and manual steps, for the release of `installShop`. */
export const stagedRunbooks = {
  window: `inputs:
  pods: {type: integer, description: How many.}
steps:
  - {name: Look first, inspect: findings}
  - {name: Stop, action: scale, with: {object: Deployment/web, replicas: 0}}
  - name: Snapshot
    manual: Take a snapshot of \${{ release.name }}.
  - {name: Start, action: scale, with: {object: Deployment/web, replicas: "\${{ inputs.pods }}"}}
  - name: Paint
    when: \${{ inputs.pods > 2 }}
    action: patch
    with: {object: ConfigMap/settings, field: data.colour, value: green}
checks:
  - check: \${{ objects["Deployment/web"].spec.replicas == inputs.pods }}
`,
  hasty: `steps:
  - {action: patch, with: {object: ConfigMap/settings, field: data.colour, value: green}}
  - name: Only while it is blue
    when: objects["ConfigMap/settings"].data.colour == "blue"
    manual: Find out why.
  - {action: scale, with: {object: Deployment/web, replicas: 1}}
  - {name: Confirm, manual: Be quick., timeout: 1s}
  - {action: scale, with: {object: Deployment/web, replicas: 9}}
`,
  later: `steps:
  - manual: Put the number of pods into the settings.
  - action: scale
    with:
      object: Deployment/web
      replicas: \${{ int(objects["ConfigMap/settings"].data.pods) }}
`,
  look: `steps:
  - inspect: pods
`,
};
