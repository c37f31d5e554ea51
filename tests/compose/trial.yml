# What try_stack.py adds to docker-compose.yml.
services:
  web:
    # Any free port lets a real deployment go on beside the trial.
    ports: !override ["127.0.0.1::8765"]

  model:
    build: .
    # The tests' support code imports pytest, which the image lacks.
    command: [sh, -c, pip install --quiet --user pytest && python -m tests.compose.scripted_model]
    volumes: [./tests:/home/skilleval/tests:ro]
    init: true
    healthcheck:
      test: python -c "import socket; socket.create_connection(('127.0.0.1', 8000))"
      interval: 5s
      start_period: 2m
