x-swarmsift: &swarmsift
  build: .
  init: true
  restart: unless-stopped
  environment:
    SWARMSIFT_DATABASE_URL: postgresql://swarmsift:${POSTGRES_PASSWORD:-swarmsift}@postgres:5432/swarmsift
    SWARMSIFT_REDIS_URL: redis://redis:6379/0
    SWARMSIFT_API_KEYS: ${SWARMSIFT_API_KEYS:-}
    SWARMSIFT_ALLOW_UNAUTHENTICATED: "true"  # the port is published on 127.0.0.1 only; set keys before you change that
    SWARMSIFT_ALLOWED_HOSTS: api
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:
    <<: *swarmsift
    command: [swarmsift, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:  # docker compose up --scale worker=3
    <<: *swarmsift
    command: [swarmsift, worker]
    healthcheck:
      test: [CMD, swarmsift, worker, --check]
      interval: 30s
      start_period: 120s

  redis:  # holds nothing worth keeping
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: swarmsift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-swarmsift}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, swarmsift]
      interval: 5s

volumes:
  database:
