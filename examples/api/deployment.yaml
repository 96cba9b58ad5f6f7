apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 1
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
        - name: httpd
          image: busybox
          command: [httpd, -f, -p, "8080", -h, /answers]
          volumeMounts:
            - name: answers
              mountPath: /answers
      volumes:
        - name: answers
          configMap:
            name: api-answers
