# Three nodes that share their rooms through Redis, and a load tester. It needs Compose 2.24.4.
#
# Set the tokens of compose.yaml and SKYBURST_REDIS_PASSWORD. The nodes have the ports 7420, 7430
# and 7440, each with the next for HTTP.
#
# A node sends clients to the address that another advertises, so SKYBURST_HOST is the IP address at
# which clients reach this machine.
name: skyburst-cluster

x-node: &node
  extends: {file: compose.yaml, service: server}
  environment:
    SKYBURST_REDIS_PASSWORD: ${SKYBURST_REDIS_PASSWORD:?set it to a long random text}
  volumes: !reset []
  depends_on: [redis]

services:
  redis:
    image: redis:7.2-bookworm
    command: [redis-server, --requirepass, "${SKYBURST_REDIS_PASSWORD}"]
    volumes:
      - rooms:/data
    restart: unless-stopped

  node1:
    <<: *node
    command: skyburstd --listen 0.0.0.0:7420 --redis redis://redis
      --advertise ${SKYBURST_HOST:-127.0.0.1}:7420
      --advertise-url http://${SKYBURST_HOST:-127.0.0.1}:7421
    ports: !override
      - ${SKYBURST_HOST:-127.0.0.1}:7420-7421:7420-7421

  node2:
    <<: *node
    build: !reset null
    command: skyburstd --listen 0.0.0.0:7420 --redis redis://redis
      --advertise ${SKYBURST_HOST:-127.0.0.1}:7430
      --advertise-url http://${SKYBURST_HOST:-127.0.0.1}:7431
    ports: !override
      - ${SKYBURST_HOST:-127.0.0.1}:7430-7431:7420-7421

  node3:
    <<: *node
    build: !reset null
    command: skyburstd --listen 0.0.0.0:7420 --redis redis://redis
      --advertise ${SKYBURST_HOST:-127.0.0.1}:7440
      --advertise-url http://${SKYBURST_HOST:-127.0.0.1}:7441
    ports: !override
      - ${SKYBURST_HOST:-127.0.0.1}:7440-7441:7420-7421

  # On the machine's own network, where the advertised addresses lead.
  load:
    extends: {file: compose.yaml, service: load}
    command: skyburst load ${SKYBURST_HOST:-127.0.0.1} --particles 100000 --viewers 50 --seconds 60
    network_mode: host
    depends_on: !override
      node1: {condition: service_healthy}
      node2: {condition: service_healthy}
      node3: {condition: service_healthy}

volumes:
  rooms:
