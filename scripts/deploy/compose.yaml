# Finfence on PostgreSQL. Put FF_SECRET and POSTGRES_PASSWORD in a .env file beside this one, with any other FF_ settings.
name: finfence

services:
  finfence:
    build:
      context: ../..
      dockerfile: scripts/deploy/Dockerfile
    env_file: .env
    environment:
      FF_SECRET: ${FF_SECRET:?make one with openssl rand -hex 32, and keep a copy apart from your backups}
      FF_DATABASE_URL: postgres://finfence@database/finfence?sslmode=disable
      # Kept out of the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    # The port speaks plain HTTP, so only this machine and its reverse proxy may reach it.
    ports: ["127.0.0.1:8403:8403"]
    volumes: ["data:/data"]
    networks: [default, database]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: finfence
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the image's first-run server answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=finfence]
      interval: 2s
      retries: 30

networks:
  database:
    internal: true

volumes:
  data:
  database:
