FROM python:3.12-slim

# LightGBM's wheel links to the system's OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 swarmsift && install -d -o swarmsift /data /kernels
WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir -r requirements.lock
COPY pyproject.toml README.md ./
COPY swarmsift swarmsift
RUN pip install --no-cache-dir --no-deps .

USER swarmsift
WORKDIR /data
ENV SWARMSIFT_DATA_DIR=/data NUMBA_CACHE_DIR=/kernels
# Kernels are cached for the processor that builds the image. On another they are compiled once, at start.
RUN python -m swarmsift.service.preload

EXPOSE 8000
CMD ["swarmsift", "serve", "--host", "0.0.0.0"]
