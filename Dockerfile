FROM python:3.13-slim

COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home --uid 1000 psoengine \
    # A new named volume takes the owner of the folder that it covers.
    && install -d -o psoengine /data /work /secrets /secrets/server /secrets/worker /secrets/postgres /secrets/redis

USER psoengine
WORKDIR /work
ENV PSOENGINE_HOME=/data
CMD ["psoengine", "serve", "--host", "0.0.0.0"]
