apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: worker
          image: {{ .Values.image | quote }}
          command: [sh, -c, 'while sleep 10; do echo "$QUEUE is empty"; done']
          env:
            - name: QUEUE
              value: {{ .Values.queue | quote }}
