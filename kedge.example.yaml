# Copy this file to kedge.yaml. As it stands, Slack can read the kubeconfig's current cluster, and nobody can fix it.
version: 1

environments:
  production:
    # Slack user IDs (U…) or user group IDs (S…). They may ask for fixes and approve those of others,
    # so list at least two people.
    approvers: []
    approvals: 1
    expires: 30m
    # channels: [C0123ABCD]
    # Who may add reports from Slack, and how often those may run.
    # reporters: [S0123ABCD]
    # minReportInterval: 1h
    # namespaces: [shop, "team-*"]
    # Slack then sees where file contents, args and env values changed, and never the text.
    # hideFreeText: true
  # staging:
  #   approvals: 0
  #   requesters: [S0123ABCD]

# clusters:
#   prod: {context: gke-prod, environment: production}
#   staging: {context: gke-staging, environment: staging}

# expect:
#   - {release: prod/gitlab/gitlab, chartVersion: "4.9.1"}

# ignore:
#   - {kind: Deployment, field: spec.replicas, reason: scaled by the night job}

# reports:
#   - {name: morning, cron: "0 9 * * 1-5", timezone: Europe/Berlin, channel: C0123ABCD, scope: prod}

# Needs KEDGE_HOOK_TOKEN. The first match wins.
# alerts:
#   - match: {alertname: KubeDeploymentRolloutStuck, namespace: shop, deployment: web}
#     cluster: prod
#     channel: C0123ABCD
#     runbook: restart
#     inputs: {object: Deployment/web}
#   - {cluster: prod, channel: C0123ABCD}

# Needs the permission to watch Secrets and ConfigMaps.
# watches:
#   - {name: deploys, scope: prod, channel: C0123ABCD}

# Where each release's values are kept, so that a fix can become a pull request. The first match wins.
# repositories:
#   - release: prod/shop/web
#     forge: github
#     url: https://github.com/acme/deploy
#     file: shop/prod.yaml
#     tokenEnv: GITHUB_TOKEN
