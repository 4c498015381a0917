"""The dnf repository, indexed by the locked createrepo_c."""

import shutil
from pathlib import Path

from rocsmith import process
from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.packaging import packer, signing
from rocsmith.packaging.repositories import RepositoryKind, Signature
from rocsmith.packaging.rpm import spec
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

_SCRIPT_AS_GPG = {
    "_gpg_name": "none",
    "__gpg_sign_cmd": "/bin/sh sh /job/gpg %{__signature_filename}",
}


def _index(sandbox: Sandbox, _folder: Path, epoch: int) -> None:
    dated = (f"--revision={epoch}", "--set-timestamp-to-revision")
    command = ["createrepo_c", "--quiet", "--no-database", *dated, "--outputdir=/index", "/repo"]
    sandbox.run([*command, "--general-compress-type=gz"]).check("createrepo_c")


def _sign(cache: ResultCache, sandboxes: Sandboxes, signer: signing.Signer, package: Path) -> None:
    """Sign an rpm in place, without letting the key into the sandbox where rpmsign runs.

    rpmsign runs twice, with a script in place of gpg. The first run hands out the header, which
    the host's gpg signs. The second run puts that signature into the package.
    """
    with cache.scratch() as scratch, replacing(package) as copy:
        shutil.copyfile(package, copy)
        sandbox = sandboxes.tool(packer.TOOLS).bind(scratch, "/job", writable=True)
        sandbox = sandbox.bind(copy.parent, "/out", writable=True)

        def rpmsign(script: str) -> process.Finished:
            (scratch / "gpg").write_text(script)
            options = spec.defining(_SCRIPT_AS_GPG)
            return sandbox.run(["rpmsign", *options, "--resign", f"/out/{copy.name}"])

        first = rpmsign("cat >/job/header; exit 1")
        if not (scratch / "header").exists():
            first.check(f"Signing {package.name}")
        signer.sign(scratch / "header", scratch / "signature", signing.BINARY)
        rpmsign('cat >/dev/null; cp /job/signature "$1"').check(f"Signing {package.name}")


DNF = RepositoryKind(
    name="dnf",
    names=r"\.rpm$",
    pool="packages",
    index=_index,
    signatures={"repodata/repomd.xml.asc": Signature("repodata/repomd.xml", signing.ARMOURED)},
    sign_package=_sign,
    dated_files="packages/*.rpm",
    hashed_indexes="repodata/*.xml.gz",
)
