"""Making and reading image archives without rocsmith."""

import hashlib
import io
import json
import tarfile


def layer(*groups, **fields):
    """Return a tar of the members in some mappings of names to contents.

    A content is bytes, a symbolic link's target, a hard link's (name,), or None for a folder.
    """
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        for name, content in (item for group in groups for item in group.items()):
            member, data = tarfile.TarInfo(name), None
            for key, value in fields.items():
                setattr(member, key, value)
            if isinstance(content, bytes):
                member.size, data = len(content), io.BytesIO(content)
            elif isinstance(content, tuple):
                member.type, member.linkname = tarfile.LNKTYPE, content[0]
            elif content:
                member.type, member.linkname = tarfile.SYMTYPE, content
            else:
                member.type, member.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(member, data)
    return buffer.getvalue()


def image_archive(path, layers, tag, compress=bytes, **settings):
    """Write an archive as `docker save` does. Each layer is a tar's bytes, or its path."""
    with tarfile.open(path, "w") as tar:

        def add(name, data):
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))

        ids = []
        for number, source in enumerate(layers):
            if isinstance(source, bytes):
                ids.append(hashlib.sha256(source).hexdigest())
                add(f"{number}/layer.tar", compress(source))
                continue
            with source.open("rb") as file:
                ids.append(hashlib.file_digest(file, "sha256").hexdigest())
            tar.add(source, f"{number}/layer.tar")
        rootfs = {"type": "layers", "diff_ids": [f"sha256:{hashed}" for hashed in ids]}
        config = {"architecture": "amd64", "os": "linux", "config": settings, "rootfs": rootfs}
        add("config.json", json.dumps(config).encode())
        names = [f"{number}/layer.tar" for number in range(len(layers))]
        manifest = {"Config": "config.json", "RepoTags": [tag], "Layers": names}
        add("manifest.json", json.dumps([manifest]).encode())


def read_image(path):
    with tarfile.open(path) as tar:
        (manifest,) = json.load(tar.extractfile("manifest.json"))
        blobs = [tar.extractfile(name).read() for name in manifest["Layers"]]
        return manifest["RepoTags"], json.load(tar.extractfile(manifest["Config"])), blobs
