# Everything on one machine, with Prometheus and Grafana. docs/deployment.md says how to start it.
name: judgeline

x-environment: &environment
  JUDGELINE_AMQP_URL: amqp://judgeline:${RABBITMQ_PASSWORD:?set it in .env}@rabbitmq/
  JUDGELINE_MONGO_URL: mongodb://judgeline:${MONGODB_PASSWORD:?set it in .env}@mongodb/judgeline?authSource=admin
  JUDGELINE_HTTP_HOST: 0.0.0.0
  JUDGELINE_WORK_FOLDER: /scratch/work
  JUDGELINE_CORE_POOL: /cores
  TMPDIR: /scratch

x-stage: &stage
  build: {context: ., target: stage}
  environment: *environment
  networks: [inside]
  depends_on:
    rabbitmq: {condition: service_healthy}
    mongodb: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 40s
  read_only: true
  volumes: [/scratch, "cores:/cores"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
    interval: 30s
    start_period: 60s

x-worker: &worker
  <<: *stage
  build: {context: ., target: worker, args: {TOOLCHAINS: "${TOOLCHAINS:-standard}"}}
  environment:
    <<: *environment
    # Their network lets them download nothing, so they offer what their image holds.
    JUDGELINE_TOOLCHAINS: installed
  # k8s/base/workers/sandbox.yaml explains each.
  cap_add: [SYS_ADMIN, SYS_CHROOT, NET_ADMIN, SETUID, SETGID, SETPCAP, KILL, SYS_NICE, CHOWN, DAC_OVERRIDE]
  security_opt: ["seccomp=unconfined", "apparmor=unconfined"]

services:
  ingest:
    <<: *stage
    command: [judgeline, serve, ingest]
    environment:
      <<: *environment
      JUDGELINE_OPERATOR_TOKEN: ${JUDGELINE_TOKEN:?set it in .env}
    networks: [inside, outside]
    ports: ["127.0.0.1:8080:8080"]
  policy: {<<: *stage, command: [judgeline, serve, policy]}
  build: {<<: *worker, command: [judgeline, serve, build]}
  execute: {<<: *worker, command: [judgeline, serve, execute]}
  score: {<<: *stage, command: [judgeline, serve, score]}
  rescore: {<<: *stage, command: [judgeline, serve, rescore]}
  notify: {<<: *stage, command: [judgeline, serve, notify], networks: [inside, outside]}

  rabbitmq:
    image: rabbitmq:4.2.9
    # The data belongs to the node's name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: judgeline
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?set it in .env}
    networks: [inside, outside]
    ports: ["127.0.0.1:5672:5672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    configs: [{source: rabbitmq-settings, target: /etc/rabbitmq/conf.d/20-judgeline.conf}]
    restart: unless-stopped
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"], interval: 10s, start_period: 120s}

  mongodb:
    image: mongo:8.3.4
    environment:
      # The image sets this to 0, with which mongod exits on Linux 6.19 and later.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
      MONGO_INITDB_ROOT_USERNAME: judgeline
      MONGO_INITDB_ROOT_PASSWORD: ${MONGODB_PASSWORD:?set it in .env}
    networks: [inside]
    volumes: ["mongodb:/data/db"]
    restart: unless-stopped
    # By its name: while it makes the first user, it listens on loopback alone.
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/mongodb/27017"], interval: 10s, start_period: 120s}

  prometheus:
    image: prom/prometheus:v3.5.0
    networks: [inside, outside]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
    networks: [outside]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./monitoring/grafana/datasources.yaml:/etc/grafana/provisioning/datasources/judgeline.yaml:ro
      - ./monitoring/grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/judgeline.yaml:ro
      - ./monitoring/grafana/dashboard.json:/etc/judgeline-dashboards/judgeline.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

networks:
  inside: {internal: true}
  outside: {}

configs:
  # The first line dates a submission that states no time, so that a backlog cannot make it late.
  # The second stops the broker before its disk is full, which it would not survive.
  rabbitmq-settings:
    content: |
      message_interceptors.incoming.set_header_timestamp.overwrite = true
      disk_free_limit.absolute = 2GB
volumes:
  # The stages share out the host's cores here. They run as different users.
  cores: {driver_opts: {type: tmpfs, device: tmpfs, o: "mode=1777,size=16m"}}
  rabbitmq: {}
  mongodb: {}
  prometheus: {}
  grafana: {}
