# One campaign on a cluster of its own, which ends with it. It needs KubeRay; docs/cluster.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: farm-results}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 20Gi}}
---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: farm-campaign}
spec:
  # Each retry gets a new cluster, and resumes.
  backoffLimit: 3
  shutdownAfterJobFinishes: true
  entrypoint: >-
    bash -c 'out=/results/night; if [ -e $out/manifest.json ];
    then exec farm resume $out --address auto --metrics-host 0.0.0.0;
    else exec farm run /campaign/campaign.yaml --out $out --address auto --metrics-host 0.0.0.0; fi'
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        metadata:
          annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
        spec:
          securityContext: {runAsNonRoot: true, fsGroup: 10001}
          containers:
            - name: farm
              image: sdc-farm
              resources: {requests: {cpu: "2", memory: 8Gi}, limits: {memory: 8Gi}}
              volumeMounts:
                - {name: campaign, mountPath: /campaign}
                - {name: results, mountPath: /results}
          volumes:
            - {name: campaign, configMap: {name: farm-campaign}}
            - {name: results, persistentVolumeClaim: {claimName: farm-results}}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        template:
          spec:
            securityContext: {runAsNonRoot: true}
            containers:
              - name: farm
                image: sdc-farm
                resources: {limits: {cpu: "8", memory: 16Gi}}
