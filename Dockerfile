FROM python:3.12-slim

# LightGBM's wheel links to the system's OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
# Any user id may write to /data. The database in it is private to the one that made it.
RUN useradd --create-home --uid 1000 swarmsift && install -d -o swarmsift /kernels && install -d -o swarmsift -m 1777 /data
WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir -r requirements.lock
COPY pyproject.toml README.md ./
COPY swarmsift swarmsift
RUN pip install --no-cache-dir --no-deps .

USER 1000
WORKDIR /data
ENV SWARMSIFT_DATA_DIR=/data NUMBA_CACHE_DIR=/kernels
# Kernels are cached for the processor that builds the image. On another they are compiled once, at start.
RUN python -m swarmsift.service.preload

# With a read-only root or another user id, this is where caches can be written.
ENV XDG_CACHE_HOME=/data/cache MPLCONFIGDIR=/data/cache/matplotlib
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/healthz', trust_env=False).raise_for_status()"]
CMD ["swarmsift", "serve", "--host", "0.0.0.0"]
