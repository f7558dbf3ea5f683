FROM python:3.12-slim AS build
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN python -m venv /opt/ato && /opt/ato/bin/pip install --no-cache-dir ".${EXTRAS}"

FROM python:3.12-slim
RUN useradd --uid 1000 --create-home ato && install -d -o ato -m 700 /data
COPY --from=build /opt/ato /opt/ato
ENV PATH=/opt/ato/bin:$PATH \
    ATO_HOME=/data \
    NUMBA_CACHE_DIR=/data/compiled \
    HF_HOME=/data/encoders
USER ato
WORKDIR /home/ato
VOLUME /data
EXPOSE 9090
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9090/health', timeout=3)"]
ENTRYPOINT ["ato"]
CMD ["serve", "--host", "0.0.0.0"]
