# A standing farm with GPU workers for BeamNG.tech. It needs KubeRay; docs/cluster.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: farm-state}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 100Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: farm}
spec:
  selector: {ray.io/cluster: farm, ray.io/node-type: head}
  ports: [{name: portal, port: 8470}]
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: farm}
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token, secretName: farm-token}
  enableInTreeAutoscaling: true
  autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      metadata:
        annotations:
          ray.io/overwrite-container-cmd: "true"
          prometheus.io/scrape: "true"
          prometheus.io/port: "9464"
      spec:
        hostUsers: false
        securityContext: {runAsNonRoot: true, fsGroup: 10001}
        terminationGracePeriodSeconds: 60
        containers:
          - name: farm
            image: sdc-farm
            # SIGTERM reaches the farm alone, which flushes its jobs before Ray goes down.
            command: [bash, -c]
            args:
              - >-
                ulimit -n 65536; eval "${KUBERAY_GEN_RAY_START_CMD/--block/}" &&
                exec farm serve --address auto --simulator beamng --state /state
                --host 0.0.0.0 --metrics-host 0.0.0.0 --log-format json
            resources: {requests: {cpu: "4", memory: 16Gi}, limits: {memory: 16Gi}}
            # A sandbox needs namespaces and a /proc of its own. `hostUsers: false` keeps that from the machine.
            securityContext: &sandboxing
              allowPrivilegeEscalation: false
              procMount: Unmasked
              seccompProfile: {type: Unconfined}
              appArmorProfile: {type: Unconfined}
            startupProbe: {httpGet: &portal {path: /, port: 8470}, periodSeconds: 5, failureThreshold: 120}
            readinessProbe: {httpGet: *portal, timeoutSeconds: 5}
            livenessProbe: {httpGet: *portal, timeoutSeconds: 10, failureThreshold: 12}
            volumeMounts: [{name: state, mountPath: /state}]
        volumes: [{name: state, persistentVolumeClaim: {claimName: farm-state}}]
  workerGroupSpecs:
    - groupName: beamng
      replicas: 1
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {resources: '''{"beamng": 1}'''}
      template:
        spec:
          hostUsers: false
          securityContext: {runAsNonRoot: true}
          tolerations: [{key: nvidia.com/gpu, operator: Exists}]
          containers:
            - name: farm
              image: sdc-farm-beamng
              env:
                - {name: BNG_HOME, value: /opt/beamng}
                - {name: NVIDIA_DRIVER_CAPABILITIES, value: all} # Vulkan too
              resources: {limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: 1}}
              securityContext: *sandboxing
              volumeMounts: [{name: licence, mountPath: /opt/beamng/tech.key, subPath: tech.key}]
          volumes: [{name: licence, secret: {secretName: beamng-licence}}]
