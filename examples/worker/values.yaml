replicas: 1
image: busybox:1.37
queue: orders
