format: 1
repository: rocsmith/migraphx
user: "1000:1000"
trim: true
environment:
  HOME: /tmp
command: [migraphx-driver, --help]
