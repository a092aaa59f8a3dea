# The app on PostgreSQL, and an optional GPU worker. docs/deployment.md has the steps.
name: laff

x-laff: &laff
  build:
    context: .
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
  init: true
  restart: unless-stopped
  environment:
    LAFF_DATABASE_URL: postgresql://laff@database/laff
    PGPASSWORD: &password ${LAFF_DATABASE_PASSWORD:?Put LAFF_DATABASE_PASSWORD in the file .env}
    FORWARDED_ALLOW_IPS: ${LAFF_PROXY:-127.0.0.1}
  volumes:
    - workspace:/workspace
    - cache:/cache
  depends_on:
    database:
      condition: service_healthy

services:
  app:
    <<: *laff
    command: [serve, --host, 0.0.0.0, --allow-host, "${LAFF_HOST:-localhost}"]
    ports:
      # For a proxy on this machine, which adds https.
      - 127.0.0.1:8501:8501
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8501/health", timeout=10)
      start_period: 60s

  gpu-worker:
    <<: *laff
    profiles: [gpu]
    # Without TORCH_INDEX, whose build for the CPU could not use the card.
    build:
      context: .
    command: [worker, --device, "cuda:0"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  database:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: laff
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, laff]
      interval: 5s
      retries: 20

volumes:
  workspace:
  cache:
  database:
