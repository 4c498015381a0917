# llama-server on port 8080. Name a model with LLAMA_ARG_MODEL, or give a command of your own.
format: 1
repository: rocsmith/llama
user: "1000:1000"
trim: true
environment:
  HOME: /tmp
  # Inside the container, so that `docker run --publish` reaches it.
  LLAMA_ARG_HOST: 0.0.0.0
  LLAMA_ARG_PORT: "8080"
command: [llama-server]
tests:
  devices: llama-server --list-devices | grep ROCm0
