# An image with Simserve's programs, cuFFT and NVRTC. From the top of the repository:
#
#   docker build --file deploy/containers/Dockerfile --tag simserve .
#
# docs/install.md says how it was tested.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
# Apart from the sources, so that a change of those installs nothing again.
COPY deploy/install-dependencies deploy/
RUN deploy/install-dependencies build package cuda
COPY . .
ARG CUDAARCHS
RUN SIM_JOIN_SOURCES=ON deploy/bundle --with-cuda /src/bundle.tar && \
    mkdir /opt/simserve && tar --extract --file bundle.tar --directory /opt/simserve --strip-components 1

FROM ${BASE}
COPY --from=build /opt/simserve /opt/simserve
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
RUN useradd --create-home simserve
USER simserve
WORKDIR /home/simserve
ENV PATH=/opt/simserve/bin:$PATH NVIDIA_DRIVER_CAPABILITIES=compute,utility
CMD ["simctl", "--help"]
