# From the repository's root: docker build -f docker/Dockerfile -t skyburst .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
COPY run /source/
RUN /source/run packages deb
COPY . /source
RUN cmake -S /source -B /build -DSKYBURST_TESTS=OFF \
        -DSKYBURST_WASM=ON -DSKYBURST_LIBYAML_SOURCE=/source/build/libyaml \
    && cmake --build /build --parallel "$(nproc)" --target package

# The package names the libraries that the programs need, so no second list can fall behind.
FROM ${BASE}
COPY --from=build /build/skyburst_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/skyburst_*.deb \
    && rm -rf /tmp/skyburst_*.deb /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb \
    && useradd --uid 7420 --no-create-home --shell /usr/sbin/nologin skyburst \
    && install -d -o skyburst -g skyburst -m 700 /var/lib/skyburst /var/cache/skyburst
COPY docker/healthcheck /usr/local/bin/skyburst-healthcheck

USER 7420:7420
# Fontconfig complains where it can keep no cache.
ENV XDG_CACHE_HOME=/var/cache/skyburst
VOLUME /var/lib/skyburst
EXPOSE 7420 7421
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["skyburst-healthcheck"]

# The server is process 1, so it gets SIGTERM itself: it tells its viewers, saves and exits 0.
STOPSIGNAL SIGTERM
CMD ["skyburstd", "--listen", "0.0.0.0:7420", "--state", "/var/lib/skyburst"]
