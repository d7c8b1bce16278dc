# Scrapes graphsignal-run on many nodes. See docs/fleet.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  # A list of addresses, such as [{"targets": ["node1:18259", "node2:18259"]}].
  - job_name: graphsignal
    file_sd_configs:
      - files: [targets/*.json]
    # With GRAPHSIGNAL_LISTEN_TOKEN:
    # authorization: {credentials_file: /etc/prometheus/graphsignal-token}

  # On Kubernetes, instead: every container port that is named graphsignal.
  # - job_name: graphsignal-pods
  #   kubernetes_sd_configs: [{role: pod}]
  #   relabel_configs:
  #     - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: graphsignal, action: keep}
  #     - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
  #     - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
