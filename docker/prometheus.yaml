global:
  scrape_interval: 5s

scrape_configs:
  - job_name: skyburst
    authorization:
      credentials_file: /run/secrets/view_token
    static_configs:
      - targets: ["server:7421"]
