# Every setting comes from your shell or from .env. One that has no value here keeps swarmsift's own default.
x-settings: &settings
  SWARMSIFT_DATA_DIR: ${SWARMSIFT_DATA_DIR:-/data}
  SWARMSIFT_DATABASE_URL: ${SWARMSIFT_DATABASE_URL:-postgresql://swarmsift@postgres:5432/swarmsift}
  PGPASSWORD: ${POSTGRES_PASSWORD:-swarmsift}  # outside the URL, it needs no escaping
  SWARMSIFT_REDIS_URL: ${SWARMSIFT_REDIS_URL:-redis://redis:6379/0}
  SWARMSIFT_API_KEYS:
  # The port is published on 127.0.0.1 only; set keys before you change that.
  SWARMSIFT_ALLOW_UNAUTHENTICATED: ${SWARMSIFT_ALLOW_UNAUTHENTICATED:-true}
  SWARMSIFT_ALLOWED_HOSTS: api,${SWARMSIFT_ALLOWED_HOSTS:-}
  SWARMSIFT_PUBLIC_URL:
  SWARMSIFT_CLIENT_TIMEOUT_S:
  SWARMSIFT_CALLBACK_HOSTS:
  SWARMSIFT_CALLBACK_SECRET:
  SWARMSIFT_CALLBACK_TIMEOUT_S:
  SWARMSIFT_MAX_UPLOAD_BYTES:
  SWARMSIFT_MAX_ROWS:
  SWARMSIFT_MAX_COLUMNS:
  SWARMSIFT_MAX_CELLS:
  SWARMSIFT_MAX_CATEGORIES:
  SWARMSIFT_REQUEST_MEMORY_BYTES:
  SWARMSIFT_REQUEST_TIME_LIMIT_S:
  SWARMSIFT_MAX_QUEUED_JOBS:
  SWARMSIFT_RETENTION_DAYS:
  SWARMSIFT_CORES:
  SWARMSIFT_MEMORY_BYTES:
  SWARMSIFT_LEASE_S:
  SWARMSIFT_LOG_LEVEL:

x-swarmsift: &swarmsift
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:  # its health check is the image's
    <<: *swarmsift
    command: [swarmsift, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    environment: *settings

  worker:  # docker compose up --scale worker=3
    <<: *swarmsift
    command: [swarmsift, worker]
    environment:
      <<: *settings
      # For each worker. Left to itself, every one would count on the whole host.
      SWARMSIFT_CORES: ${SWARMSIFT_CORES:-2}
      SWARMSIFT_MEMORY_BYTES: ${SWARMSIFT_MEMORY_BYTES:-4294967296}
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
