schemaVersion: 1
name: crash-loop-triage
version: 1.0.0
summary: Show why pods crash, and replace a pod that crashes alone
whenToUse: >
  An alert says that a pod is crash looping. It needs no inputs, so an alert can prepare it. It asks for approval
  only if exactly one pod crashes, another of the same template is ready, and no deploy is under way.
risks: The deleted pod's logs and emptyDir volumes are lost.
byHand:
  - kubectl get pods
  - kubectl events --types=Warning
  - kubectl logs POD --previous
  - 'If the other pods of its workload are ready: kubectl delete pod POD'
verify: kubectl get pods shows no CrashLoopBackOff.
undo: A deletion cannot be undone.
steps:
  - name: Pods
    inspect: pods
  - name: Events
    inspect: events
  - name: Logs
    when: ${{ pods.exists(p, p.status.?containerStatuses.orValue([]).exists(c, c.restartCount > 0)) }}
    inspect: logs
  - name: Cause
    when: ${{ findings.exists(f, f.severity != 'info') }}
    inspect: findings
  # Where all pods of a template crash, a new one would crash too.
  - name: Replace the one pod that crashes
    when: >
      !release.status.startsWith('pending') && cel.bind(crashing,
        pods.filter(p, p.status.?containerStatuses.orValue([]).exists(c, !c.ready && c.restartCount > 1)),
        size(crashing) == 1 && pods.exists(p,
          p.metadata.?ownerReferences.orValue([]) == crashing[0].metadata.?ownerReferences.orValue([]) &&
          p.metadata.labels[?'controller-revision-hash'].orValue('') ==
            crashing[0].metadata.labels[?'controller-revision-hash'].orValue('') &&
          p.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')))
    action: delete-pod
    with:
      object: Pod/${{ pods.filter(p, p.status.?containerStatuses.orValue([]).exists(c, !c.ready && c.restartCount > 1))[0].metadata.name }}
  - name: Wait for its replacement
    action: wait-for-pods
