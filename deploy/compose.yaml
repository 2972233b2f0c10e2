# Postgres, a Dask scheduler, two workers and a server, on one host. See docs/deployment.md.
name: twinprint

x-twinprint: &twinprint
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  environment: &environment
    TWINPRINT_CATALOGUE: postgresql://twinprint@postgres/twinprint
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
  volumes:
    - ${MEDIA:?name the folder that holds your media}:/media:ro
    - cache:/cache
  depends_on: &database
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    command: postgres -c max_connections=300
    shm_size: 512m  # A parallel query, as in `check`, can need more than Docker's 64 MB.
    environment:
      POSTGRES_USER: twinprint
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username twinprint
      interval: 2s
      retries: 30
    restart: unless-stopped

  # Dask runs whatever code it is sent, so none of its ports is published.
  scheduler:
    <<: *twinprint
    command: dask scheduler --no-dashboard
    environment: {}
    volumes: []
    restart: unless-stopped

  worker:
    <<: *twinprint
    command: dask worker tcp://scheduler:8786 --nworkers 1 --nthreads ${THREADS:-2} --no-dashboard
    depends_on:
      <<: *database
      scheduler:
        condition: service_started
    deploy:
      replicas: 2
    restart: unless-stopped

  server:
    <<: *twinprint
    command: twinprint serve --host 0.0.0.0 --port 8765
    environment:
      <<: *environment
      TWINPRINT_TOKEN: ${TWINPRINT_TOKEN:?choose a token of 16 characters or more}
    ports:
      - 127.0.0.1:8765:8765
    stop_grace_period: 30s  # Requests get 25 s to finish, and Docker would kill after 10.
    restart: unless-stopped

  # docker compose run --rm twinprint add /media --scheduler tcp://scheduler:8786
  twinprint:
    <<: *twinprint
    entrypoint: twinprint
    profiles: [command]

volumes:
  database:
  cache:
