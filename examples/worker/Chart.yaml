apiVersion: v2
name: worker
description: A background worker that reports on its queue
version: 0.1.0
