# docker compose up --detach --scale worker=3
# docker compose exec server psoengine dashboard    (prints the link, with the token)
name: psoengine

x-psoengine: &psoengine
  build: .
  init: true
  restart: unless-stopped

services:
  # Generates the passwords and tokens on the first start. Each service mounts only its own.
  secrets:
    <<: *psoengine
    restart: "no"
    command: [psoengine, secrets, /secrets, --postgres, "postgres:5432", --redis, "redis:6379"]
    network_mode: none
    volumes:
      - server-secrets:/secrets/server
      - worker-secrets:/secrets/worker
      - postgres-secrets:/secrets/postgres
      - redis-secrets:/secrets/redis

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: psoengine
      POSTGRES_DB: postgres
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes:
      - postgres-secrets:/secrets/postgres:ro
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP, because the image's first-run server answers on its socket before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, psoengine, --dbname, postgres]
      interval: 3s
      retries: 20
    depends_on:
      secrets: {condition: service_completed_successfully}

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, /secrets/redis/redis.conf]
    volumes:
      - redis-secrets:/secrets/redis:ro
    healthcheck:
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /secrets/redis/password)" redis-cli ping | grep -q PONG']
      interval: 3s
      retries: 20
    depends_on:
      secrets: {condition: service_completed_successfully}

  server:
    <<: *psoengine
    command: [psoengine, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      PSOENGINE_HOME: /data
      PSOENGINE_SECRETS_DIR: /secrets/server
    volumes:
      - server-secrets:/secrets/server:ro
      - home:/data
    ports:
      - "${PSOENGINE_BIND:-127.0.0.1}:8000:8000"
    networks: [default, database]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 5s
      retries: 20
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *psoengine
    command: [psoengine, worker, --concurrency, "1"]
    environment:
      PSOENGINE_HOME: /data
      PSOENGINE_SECRETS_DIR: /secrets/worker
      PSOENGINE_URL: http://server:8000
    volumes:
      - worker-secrets:/secrets/worker:ro
    stop_grace_period: 20s
    healthcheck:
      # The worker touches this file each time that the server answers its heartbeat.
      test: [CMD-SHELL, "find /data/heartbeat -mmin -1 | grep -q ."]
      interval: 15s
    deploy:
      replicas: 2
    depends_on:
      server: {condition: service_healthy}

networks:
  default: {}
  database: {internal: true}

volumes:
  database: {}
  home: {}
  server-secrets: {}
  worker-secrets: {}
  postgres-secrets: {}
  redis-secrets: {}
