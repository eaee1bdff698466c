apiVersion: 1
providers:
  - {name: Judgeline, type: file, options: {path: /etc/judgeline-dashboards}}
