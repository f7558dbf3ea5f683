# Label Studio with ato, for a team. No secret has a default: docs/deployment.md shows how to write .env.
name: ato

x-ato: &ato
  build: .
  restart: unless-stopped
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:?Set it in .env}
    ATO_SECRET: ${ATO_SECRET:?Set it in .env}
    ATO_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  volumes:
    - ato:/data
  depends_on:
    redis:
      condition: service_healthy
    label-studio:
      condition: service_healthy

services:
  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "labelstudio"]
      interval: 5s
      retries: 20

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep PONG"]
      interval: 5s
      retries: 20

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    # A trusted origin has no path, not even a last slash.
    command:
      - sh
      - -c
      - >-
        CSRF_TRUSTED_ORIGINS=$$(echo "$$CSRF_TRUSTED_ORIGINS" | cut -d/ -f1-3)
        exec label-studio start --no-browser --enable-legacy-api-token
    ports:
      - 127.0.0.1:8080:8080
    environment:
      DJANGO_DB: postgresql
      POSTGRE_HOST: postgres
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: labelstudio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      LABEL_STUDIO_HOST: ${PUBLIC_URL:-}
      CSRF_TRUSTED_ORIGINS: ${PUBLIC_URL:-}
      LABEL_STUDIO_USERNAME: ${ADMIN_EMAIL:?Set it in .env}
      LABEL_STUDIO_PASSWORD: ${ADMIN_PASSWORD:?Set it in .env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_API_KEY:?Set it in .env}
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
      # The backend has a private address, which Label Studio calls only with both guards off.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
    volumes:
      - label-studio:/label-studio/data
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "python3", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/health')"]
      interval: 10s
      start_period: 5m

  backend:
    <<: *ato
    networks:
      default:
        # Label Studio refuses a webhook to a host name without a dot.
        aliases: [backend.internal]

  worker:
    <<: *ato
    command: ["worker"]
    healthcheck:
      disable: true

volumes:
  ato:
  label-studio:
  postgres:
