# docker build --target stage  -t judgeline .
# docker build --target worker -t judgeline-worker .     for build and execute
ARG BASE=python:3.12-slim-bookworm

FROM ${BASE} AS package
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev make
WORKDIR /source
COPY pyproject.toml constraints.txt hatch_build.py README.md LICENSE ./
COPY judgeline judgeline
COPY contracts contracts
COPY services services
COPY judgeline_cli judgeline_cli
RUN python -m venv /opt/judgeline && /opt/judgeline/bin/pip install --no-cache-dir -c constraints.txt .

FROM ${BASE} AS common
# The base has no compiled modules, and under a read-only root every start and health check would compile them.
RUN python -m compileall -q -x '/(test|tests|lib2to3|idlelib|site-packages)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=package /opt/judgeline /opt/judgeline
ENV PATH=/opt/judgeline/bin:$PATH
EXPOSE 8080

FROM common AS worker
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists
# Ids, `standard` or `all`, with spaces between them. A worker installs any other when it is first needed.
ARG TOOLCHAINS=standard
ENV JUDGELINE_BAKED_CACHE=/opt/toolchains
COPY image/bake_toolchains.py /opt/judgeline/bin/
RUN JUDGELINE_CACHE=$JUDGELINE_BAKED_CACHE python /opt/judgeline/bin/bake_toolchains.py $TOOLCHAINS \
    && rm -rf $JUDGELINE_BAKED_CACHE/downloads
COPY image/as-worker /opt/judgeline/bin/
ENV JUDGELINE_CACHE=/scratch/cache
ENTRYPOINT ["as-worker"]
CMD ["judgeline", "serve", "execute"]

FROM common AS stage
RUN useradd --uid 10001 --user-group judgeline && install -d -o judgeline /scratch
ENV JUDGELINE_CACHE=/scratch/cache
USER 10001:10001
CMD ["judgeline", "--help"]
