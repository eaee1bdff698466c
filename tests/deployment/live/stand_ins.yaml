# Laid over compose.yaml. It replaces the images that would be pulled, and none of the settings.
x-build: &build {network: host, args: {BASE: "judgeline-base:local"}}
x-stage: &stage {image: "judgeline:local", build: *build}
x-worker: &worker {image: "judgeline-worker:local", build: *build}

services:
  ingest: *stage
  policy: *stage
  build: *worker
  execute: *worker
  score: *stage
  rescore: *stage
  notify: *stage

  rabbitmq:
    image: judgeline-base:local
    command: [rabbitmq-server]
    environment:
      PATH: ${RABBITMQ}/lib/rabbitmq/sbin:${RABBITMQ}/bin:/usr/bin
      HOME: /var/lib/rabbitmq
      RABBITMQ_CONFIG_FILES: /etc/rabbitmq/conf.d
      RABBITMQ_ENABLED_PLUGINS_FILE: /etc/rabbitmq/enabled_plugins
      RABBITMQ_MNESIA_BASE: /var/lib/rabbitmq/mnesia
      RABBITMQ_LOG_BASE: /var/log/rabbitmq
      RABBITMQ_LOGS: "-"
    volumes: ["${RABBITMQ}:${RABBITMQ}:ro"]

  mongodb:
    # It has PyMongo, with which to make the first user.
    image: judgeline:local
    user: root
    command: [python, /start_mongodb.py]
    volumes: ["${MONGODB}:/mongodb:ro", "./tests/deployment/live/start_mongodb.py:/start_mongodb.py:ro"]

  prometheus:
    image: judgeline-base:local
    command: [prometheus, --config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes: ["${PROMETHEUS}:/usr/bin/prometheus:ro"]

  # Neither Debian nor conda-forge has it.
  grafana: {profiles: [absent]}
