FROM debian:12 AS build
WORKDIR /otium
COPY . .
RUN scripts/package deb

FROM debian:12-slim
RUN --mount=from=build,source=/otium/build,target=/build \
    apt-get update && apt-get install --yes --no-install-recommends /build/otium_*.deb && \
    rm -rf /var/lib/apt/lists && \
    install -d -o 8420 -g 8420 -m 0700 /var/lib/otium
USER 8420:8420
WORKDIR /var/lib/otium
VOLUME /var/lib/otium
EXPOSE 8420
ENTRYPOINT ["otiumd"]
CMD ["serve", "--listen", "0.0.0.0:8420", "--data-dir", "/var/lib/otium"]
