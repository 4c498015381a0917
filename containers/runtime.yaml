# The stack's base root, then its common part, then one layer for each target.
format: 1
repository: rocsmith/runtime
user: "1000:1000"
environment:
  HOME: /tmp
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
command: [/bin/bash]
