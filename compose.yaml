# docker compose up --build --scale worker=4
# Settings go in a file named .env beside this one. docs/hosting.md lists them.
name: mvpa-studio

x-app: &app
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{ path: .env, required: false }]
  environment:
    MVPA_BROKER_URL: redis://redis:6379/0
    MVPA_WORKERS: "1"
  volumes: ["data:/data"]
  depends_on:
    redis: { condition: service_healthy }

services:
  web:
    <<: *app
    ports: ["127.0.0.1:8050:8050"]
    networks: [default, queue]

  worker:
    <<: *app
    command: [worker]
    healthcheck: { disable: true }
    deploy: { replicas: 3 }
    networks: [queue]

  redis:
    image: redis:7.4.2-alpine
    restart: unless-stopped
    # The queue holds only handles, and the web app sends them again after a restart.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }
    networks: [queue]

networks:
  queue: { internal: true }

volumes:
  data:
