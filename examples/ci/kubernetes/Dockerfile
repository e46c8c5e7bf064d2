# Build it in the platform's folder, with a Linux platc binary and shard.sh beside platform.yaml.
# One image holds one commit, so all shards agree on the split.
FROM debian:13-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* && useradd --create-home --uid 10001 platc
COPY --chmod=755 platc shard.sh /usr/local/bin/
COPY --chown=10001 . /platform
WORKDIR /platform
USER 10001
# tini reaps what commands leave behind, and hands signals on to platc.
ENTRYPOINT ["tini", "--", "shard.sh"]
