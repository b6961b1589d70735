# A server, a load test of one minute, and Prometheus on 127.0.0.1:9090.
#
# Set SKYBURST_VIEW_TOKEN, SKYBURST_PLAY_TOKEN and SKYBURST_ADMIN_TOKEN to long random texts, then:
#   docker compose -f docker/compose.yaml up --build
# Ports 7420 and 7421 are published on 127.0.0.1, or on the IP address in SKYBURST_HOST.
name: skyburst

x-skyburst: &skyburst
  image: skyburst
  pull_policy: never
  read_only: true
  tmpfs: [/var/cache/skyburst]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *skyburst
    build: {context: .., dockerfile: docker/Dockerfile}
    command: skyburstd --listen 0.0.0.0:7420 --state /var/lib/skyburst --allow-host server
    environment:
      SKYBURST_VIEW_TOKEN: ${SKYBURST_VIEW_TOKEN:?set it to a long random text}
      SKYBURST_PLAY_TOKEN: ${SKYBURST_PLAY_TOKEN:?set it to a long random text}
      SKYBURST_ADMIN_TOKEN: ${SKYBURST_ADMIN_TOKEN:?set it to a long random text}
    ports:
      - ${SKYBURST_HOST:-127.0.0.1}:7420-7421:7420-7421
    volumes:
      - state:/var/lib/skyburst
    ulimits:
      nofile: 65536
    stop_grace_period: 30s
    restart: unless-stopped

  # Runs once, in a room of its own, and prints its report.
  load:
    <<: *skyburst
    command: skyburst load server --particles 100000 --viewers 50 --players 5 --seconds 60
    environment:
      SKYBURST_TOKEN: ${SKYBURST_ADMIN_TOKEN}
    healthcheck:
      disable: true
    depends_on:
      server:
        condition: service_healthy

  prometheus:
    image: prom/prometheus:v2.53.0
    secrets: [view_token]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

secrets:
  view_token:
    environment: SKYBURST_VIEW_TOKEN

volumes:
  state:
  metrics:
