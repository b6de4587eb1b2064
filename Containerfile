# For NVIDIA GPUs, build with --build-arg KINEVOX_CUDA=1. See docs/install.md.
FROM docker.io/library/debian:12 AS build
ARG KINEVOX_CUDA=
RUN apt-get update && apt-get install -y --no-install-recommends git
COPY . /source
RUN /source/dev package deb

FROM docker.io/library/debian:12-slim
RUN --mount=type=bind,from=build,source=/source/build/packages,target=/packages \
    apt-get update && apt-get install -y --no-install-recommends /packages/*.deb && rm -rf /var/lib/apt/lists/* && \
    useradd --create-home --home-dir /data kinevox
USER kinevox
WORKDIR /data
VOLUME /data
# Any address but loopback needs a key, so `serve` asks for KINEVOX_API_KEY.
ENV KINEVOX_HOST=0.0.0.0 NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
EXPOSE 8000
ENTRYPOINT ["kinevox"]
CMD ["serve"]
