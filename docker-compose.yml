# The team deployment. Copy .env.example to .env first; see docs/operating.md.
x-skilleval: &skilleval
  build: .
  env_file: .env
  environment:
    SKILLEVAL_SECRET_KEY: ${SKILLEVAL_SECRET_KEY:?set it in .env}
    SKILLEVAL_DATABASE_URL: postgresql://skilleval:${POSTGRES_PASSWORD:?set it in .env}@postgres/skilleval
    SKILLEVAL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
  init: true
  cap_drop: [ALL]
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-often: &often
  interval: 10s
  timeout: 5s
  retries: 5
  start_period: 30s

x-alive: &alive
  <<: *often
  test: [CMD-SHELL, find /tmp/alive -mmin -1 | grep -q .]

services:
  migrate:
    <<: *skilleval
    command: [skilleval, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *skilleval
    command: [skilleval, serve, --host, 0.0.0.0, --port, "8765"]
    # For a TLS proxy on this machine, and nobody else.
    ports: ["127.0.0.1:8765:8765"]
    healthcheck:
      <<: *often
      # Podman splits the words of a list at their spaces, so this is one line for a shell.
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/healthz')"

  worker:
    <<: *skilleval
    command: [skilleval, worker, --alive-file, /tmp/alive]
    # Calls in flight are paid for, so they get time to end.
    stop_grace_period: 5m
    # Docker's default profiles forbid the namespaces and mounts that the agent's sandbox is made
    # of. Remove these options if you allow no commands; see docs/agents.md.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      # This gives the sandbox a /proc, which real clients need. With Podman it is unmask=/proc/*
      # - systempaths=unconfined
    healthcheck: *alive

  beat:
    <<: *skilleval
    command: [skilleval, beat, --alive-file, /tmp/alive]
    healthcheck: *alive

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: skilleval
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    user: postgres
    volumes: [records:/var/lib/postgresql/data]
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, skilleval]

  redis:
    image: redis:7
    # It carries only wake-ups, so it keeps nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    user: redis
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

volumes:
  records:
