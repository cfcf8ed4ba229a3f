# Needs .env, kedge.yaml and secrets/kubeconfig beside it: see docs/setup.md.
name: kedge

services:
  kedge:
    build: .
    env_file: .env
    environment:
      HOST: 0.0.0.0
      PORT: "3000"
      KEDGE_CONFIG: /etc/kedge/kedge.yaml
      KUBECONFIG: /etc/kedge/kubeconfig
      REDIS_URL: redis://valkey:6379
    volumes:
      # Without create_host_path: false, Docker mounts an empty folder in place of a missing file.
      - type: bind
        source: ./kedge.yaml
        target: /etc/kedge/kedge.yaml
        read_only: true
        bind: {create_host_path: false, selinux: z}
      - type: bind
        source: ./secrets/kubeconfig
        target: /etc/kedge/kubeconfig
        read_only: true
        bind: {create_host_path: false, selinux: z}
    # Health, metrics and, with KEDGE_HOOK_TOKEN in .env, Alertmanager's hook. It is plain HTTP, so only on loopback.
    ports:
      - 127.0.0.1:${PORT:-3000}:3000
    depends_on:
      valkey: {condition: service_healthy}
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Kedge takes up to 25 s to finish the step in flight.
    stop_grace_period: 30s
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9-alpine
    # It holds approvals and the audit trail. It has no password, so publish no port for it.
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --protected-mode, "no"]
    volumes:
      - valkey:/data
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s
      timeout: 3s
      retries: 12
    restart: unless-stopped

volumes:
  valkey:
