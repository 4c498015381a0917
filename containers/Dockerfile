# Installs a release's packages onto your own base: Debian 13, Ubuntu 24.04 or later.
#
#     docker build -f containers/Dockerfile --build-arg BASE=my-base --build-arg GFX="gfx90a gfx1102" dist
ARG BASE=debian:13-slim

FROM $BASE AS installed
ARG STACK=rocm-7.2
ARG GFX=gfx1102
USER root
COPY *.deb /packages/
RUN cd /packages && dpkg --install rocsmith-${STACK}_*.deb $(printf "rocsmith-${STACK}-%s_*.deb " $GFX)

# A second stage, so that the image does not hold the .deb files as well.
FROM $BASE
COPY --from=installed /opt/rocsmith /opt/rocsmith
COPY --from=installed /var/lib/dpkg /var/lib/dpkg
