# A patch: what the native sandbox needs. Programs get none of these privileges.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 90
      containers:
        - name: stage
          image: judgeline-worker
          command: [as-worker]
          env:
            # Long enough for a build that takes all of its time.
            - {name: JUDGELINE_DRAIN_SECONDS, value: "70"}
            # Whole CPUs, with limits equal to requests, earn a pod cores of its own.
            - name: JUDGELINE_SLOTS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          securityContext:
            # Only root gets the added capabilities, and root owns the container's cgroup. The group
            # can see a run's processes in /proc.
            runAsUser: 0
            runAsGroup: 0
            # The default profiles forbid pivot_root and mount. Programs run under the sandbox's
            # own, stricter filter.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            # Judging fails without any one of these.
            # - SYS_ADMIN makes namespaces and mounts, with a fresh /proc for each run even where
            #   the container's is masked. as-worker also uses it to remount the cgroup writable.
            # - SYS_CHROOT enters a run's root, and NET_ADMIN brings up its loopback interface.
            # - SETUID, SETGID and SETPCAP make the program a user with no capabilities.
            # - KILL and SYS_NICE stop that user's processes, and pin them to cores.
            # - CHOWN and DAC_OVERRIDE hand it a scratch folder, and collect what it wrote.
            capabilities:
              add: [SYS_ADMIN, SYS_CHROOT, NET_ADMIN, SETUID, SETGID, SETPCAP, KILL, SYS_NICE, CHOWN, DAC_OVERRIDE]
      volumes:
        # By default the caches hold up to 14 GiB.
        - {name: scratch, emptyDir: {sizeLimit: 20Gi}}
