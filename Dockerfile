FROM python:3.12-slim

# For the agent's workspace and sandbox.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap git \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[bedrock,foundry,vertex]' \
    && useradd --create-home --uid 10001 skilleval \
    && cp /source/manage.py /home/skilleval/ \
    && rm -r /source

USER 10001
WORKDIR /home/skilleval
ENV PYTHONUNBUFFERED=1
EXPOSE 8765
CMD ["skilleval", "serve", "--host", "0.0.0.0"]
