FROM python:3.11.13-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 MVPA_DATA_DIR=/data

# The pinned libraries come first, so that a change to the app does not install them again.
COPY requirements.txt /opt/source/
RUN python -m venv /opt/mvpa && /opt/mvpa/bin/pip install --no-deps -r /opt/source/requirements.txt
COPY . /opt/source/
RUN /opt/mvpa/bin/pip install --no-deps /opt/source && /opt/mvpa/bin/pip check
RUN useradd --uid 10001 --no-create-home mvpa && install -d -o mvpa -m 700 /data

USER 10001
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
  CMD ["/opt/mvpa/bin/python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8050/health', timeout=4)"]
ENTRYPOINT ["/opt/mvpa/bin/mvpa"]
CMD ["--host", "0.0.0.0", "--no-browser"]
