# One machine, each role in its own container, behind nginx with TLS. docs/operating.md has the steps.
name: agenthall

x-role: &role
  image: agenthall
  pull_policy: never
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://agenthall:${POSTGRES_PASSWORD:?set it in .env}@postgres/agenthall
    REDIS_URL: redis://valkey:6379/0
    AGENTHALL_LISTENER_URL: http://web:8000
    AGENTHALL_GRPC_LISTENER: grpc:8001
    AGENTHALL_TRUSTED_PROXIES: 172.28.0.2/32
  volumes:
    - data:/data
    - ./agents:/agents:ro
  depends_on:
    migrate: { condition: service_completed_successfully }
    valkey: { condition: service_started }

services:
  migrate:
    <<: *role
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *role
    command: [web]
    deploy: { replicas: 2 }

  worker:
    <<: *role
    command: [worker]
    deploy: { replicas: 2 }
    stop_grace_period: 40s # longer than AGENTHALL_WORKER_GRACE_SECONDS

  sweeper:
    <<: *role
    command: [sweeper]

  webhooks:
    <<: *role
    command: [webhooks]

  grpc:
    <<: *role
    command: [grpc]

  proxy:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["443:443", "8001:8001"]
    volumes:
      - ./nginx/site.conf:/etc/nginx/conf.d/default.conf:ro
      - ./nginx/proxy.conf:/etc/nginx/agenthall-proxy.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks:
      default: { ipv4_address: 172.28.0.2 }
    depends_on: [web, grpc]

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, jit=off, -c, max_connections=200]
    environment:
      POSTGRES_USER: agenthall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agenthall]
      interval: 2s
      retries: 60

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, "", --appendonly, "no"]

networks:
  default:
    ipam:
      config:
        - { subnet: 172.28.0.0/24, ip_range: 172.28.0.128/25 }

volumes:
  data:
  database:
