schemaVersion: 1
name: bypass-webhook
version: 1.0.0
summary: Let writes through while an admission webhook does not answer
whenToUse: >
  Deploys fail with "failed calling webhook", and its controller is gone or will not be back soon. It is
  a cluster admin's decision. It does not help against a webhook that answers and denies.
risks: >
  While the webhook is down, everyone's writes that it covers go ahead without its checks or its
  changes, such as an injected sidecar.
byHand:
  - 'Find its configuration: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations'
  - 'See whether its Service has pods: kubectl -n NAMESPACE get endpointslices'
  - 'Set failurePolicy: Ignore on that webhook: kubectl edit KIND NAME. If its controller is gone for good, delete the configuration.'
  - Deploy again.
verify: The next helm upgrade succeeds.
undo: kedge undo ID makes the webhook compulsory again.
inputs:
  object:
    type: object
    description: Its configuration, such as ValidatingWebhookConfiguration/ingress-admission.
  webhook:
    type: string
    description: The webhook's name, as the error gives it.
steps:
  - name: Ignore the webhook when it fails
    action: bypass-webhook
    with:
      object: ${{ inputs.object }}
      webhook: ${{ inputs.webhook }}
