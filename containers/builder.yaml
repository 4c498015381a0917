# rocsmith itself, for CI. It has nothing of the stack.
format: 1
repository: rocsmith/builder
user: "1000:1000"
parts: []
packages: [bubblewrap, ca-certificates, git, gpg, gpg-agent, python3]
python: lockfiles/builder.txt
rocsmith: true
environment:
  HOME: /tmp
  LANG: C.UTF-8
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
tests:
  plan: rocsmith plan --offline --gfx "$GFX"
