# For compose.yaml. A service's name resolves to every copy of it.
global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: judgeline
    dns_sd_configs:
      - names: [ingest, policy, build, execute, score, rescore, notify]
        type: A
        port: 8080
