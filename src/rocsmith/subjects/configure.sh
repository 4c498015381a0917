# Installs /tmp/debs into this root, whose files are unpacked but unknown to dpkg, and writes
# /tmp/out/base.tar. It runs under fakeroot.
export DEBIAN_FRONTEND=noninteractive

# The root is slim: it has no documentation but licences, and no translations.
cat >/etc/dpkg/dpkg.cfg.d/slim <<'END'
path-exclude /usr/share/doc/*
path-include /usr/share/doc/*/copyright
path-exclude /usr/share/info/*
path-exclude /usr/share/lintian/*
path-exclude /usr/share/locale/*
path-exclude /usr/share/man/*
END
rm -rf /usr/share/doc/* /usr/share/info/* /usr/share/lintian/* /usr/share/locale/* /usr/share/man/*

dpkg="dpkg --force-depends --force-unsafe-io --force-confnew"
$dpkg --install /tmp/debs/base-passwd.deb
$dpkg --install /tmp/debs/base-files.deb
$dpkg --unpack /tmp/debs/*.deb
$dpkg --configure --pending

# Python and git refuse to work for a user who has no name.
if ! grep -q '^[^:]*:[^:]*:1000:' /etc/passwd; then
    echo 'user:*:1000:1000::/tmp:/bin/bash' >>/etc/passwd
    echo 'user:*:1000:' >>/etc/group
fi

# These differ from one run to the next.
rm -f /var/log/dpkg.log /var/log/alternatives.log /var/cache/ldconfig/aux-cache \
    /var/cache/debconf/*-old /var/lib/dpkg/*-old /var/log/fontconfig.log

# The sandbox's own mounts are replaced by the empty folders that a root should have.
mkdir -p /tmp/empty/dev /tmp/empty/proc /tmp/empty/tmp
chmod 1777 /tmp/empty/tmp
cd /
tar --create --file /tmp/out/base.tar --format=gnu --sort=name --numeric-owner \
    --mtime="@$SOURCE_DATE_EPOCH" $(ls | grep -Evx 'dev|proc|tmp') -C /tmp/empty dev proc tmp
