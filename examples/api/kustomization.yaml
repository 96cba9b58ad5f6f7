resources:
  - deployment.yaml
  - migrate.yaml
images:
  - name: busybox
    newTag: "1.37"
configMapGenerator:
  - name: api-answers
    literals:
      - status.json={"ok":true}
