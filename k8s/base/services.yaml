# Any pod answers any command, and serves the console.
apiVersion: v1
kind: Service
metadata:
  name: freshet
spec:
  selector:
    app.kubernetes.io/name: freshet
    app.kubernetes.io/component: pipeline
  ports:
    - {name: http, port: 8480, targetPort: http}
---
# A name for each pod, as in freshet-0.freshet-pods.
apiVersion: v1
kind: Service
metadata:
  name: freshet-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: freshet, app.kubernetes.io/component: pipeline}
  ports:
    - {name: http, port: 8480, targetPort: http}
