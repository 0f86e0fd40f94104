# From the repository's root: docker build -f deploy/Dockerfile -t dq .
ARG BASE=python:3.14-slim

FROM ${BASE} AS build
ARG EXTRAS=
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY dq_application dq_application
COPY dq_task dq_task
RUN python3 -m venv /opt/dq && /opt/dq/bin/pip install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}"

FROM ${BASE}
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/dq dq
COPY --from=build /opt/dq /opt/dq
ENV PATH=/opt/dq/bin:$PATH
# By number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /var/lib/dq
ENTRYPOINT ["dq"]
CMD ["--help"]
