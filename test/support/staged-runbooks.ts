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
  // Its second stage cannot be planned, since the first step there fails.
  'rotate-later': `inputs:
  password: {type: string, description: The new one.}
steps:
  - {action: scale, with: {object: Deployment/web, replicas: 0}}
  - manual: Set the password to \${{ inputs.password }}.
  - {action: scale, with: {object: Deployment/web, replicas: "\${{ objects['ConfigMap/settings'].data.pods }}"}}
  - action: patch
    with: {object: Secret/login, field: data.password, value: "\${{ bytes(inputs.password).base64() }}"}
`,
  'rotate-never': `inputs:
  password: {type: string, description: The new one.}
steps:
  - {action: scale, with: {object: Deployment/web, replicas: 0}}
  - {when: false, action: patch, with: {object: Secret/gone, field: data.password, value: "\${{ inputs.password }}"}}
`,
  look: `steps:
  - inspect: pods
`,
};
