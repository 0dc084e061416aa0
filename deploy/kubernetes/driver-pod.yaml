# Spark's driver pod template, for Kubernetes 1.29 or later. Use it with spark.conf, and name your
# build of the Dockerfile in both places. Spark's own image needs no change.
apiVersion: v1
kind: Pod
metadata:
  name: spark-driver
spec:
  securityContext:
    # The user of Spark's images. Only the driver's own user can read the control file.
    runAsUser: 185
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    - name: giveway-plugin
      image: giveway:0.1.0
      command: [cp, /opt/giveway/share/giveway/giveway-spark.jar, /run/giveway/]
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {cpu: "1", memory: 32Mi}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        readOnlyRootFilesystem: true
      volumeMounts:
        - {name: giveway, mountPath: /run/giveway}
    # A sidecar: it is started again if it ends, and does not keep the pod alive after the driver.
    - name: giveway
      image: giveway:0.1.0
      restartPolicy: Always
      # While a sidecar is down its pod is not ready, and executors cannot find the driver.
      args: [agent, --control-file, /run/giveway/control, --wait, "3600", --persist]
      resources:
        requests: {cpu: 20m, memory: 64Mi}
        # The elected agent keeps a summary of every pod.
        limits: {cpu: "1", memory: 512Mi}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        readOnlyRootFilesystem: true
      volumeMounts:
        - {name: giveway, mountPath: /run/giveway, readOnly: true}
        - {name: giveway-config, mountPath: /etc/giveway, readOnly: true}
  containers:
    - name: spark-kubernetes-driver
      image: spark  # replaced by spark.kubernetes.container.image
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: giveway, mountPath: /run/giveway}
  volumes:
    - name: giveway
      emptyDir: {}
    # kubectl create configmap giveway --from-file giveway.toml
    - name: giveway-config
      configMap: {name: giveway, optional: true}
