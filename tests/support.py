"""Running rocsmith as a user does, and making small archives."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import yaml

from rocsmith.formats import tree
from rocsmith.lock import drift, model
from rocsmith.spec.project import Project
from tests import forking

TOP = Path(__file__).parents[1]
REPORTS = {"junit.xml", "report.html", "report.json", "summary.md"}
OWN_LIST = ".rocsmith-files.json"
PREFIX = "/opt/rocsmith/rocm-7.2"
LIBRARIES = f"{PREFIX}/lib/x86_64-linux-gnu"


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        return [found["code"] for found in self.json["findings"] if found["severity"] == "error"]


def rocsmith(*arguments, cwd=TOP, env=None, before=()):
    words = list(map(str, arguments))
    variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
    if before or not (outcome := forking.run(words, cwd, variables)):
        done = subprocess.run(
            [*before, sys.executable, "-m", "rocsmith", *words],
            cwd=cwd,
            env=variables,
            capture_output=True,
            text=True,
            check=False,
        )
        outcome = done.returncode, done.stdout, done.stderr
    ran = Ran(*outcome)
    assert "Traceback" not in ran.stderr, ran.stderr
    return ran


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def set_release(folder, stack, **keys):
    """Change a stack's release, and lock it. The recipes may take nothing new from Debian."""
    file = folder / f"recipes/stacks/{stack}.yaml"
    data = yaml.safe_load(file.read_bytes())
    file.write_text(yaml.safe_dump(data | {"release": data["release"] | keys}))
    project, path = Project(folder), folder / model.lock_name(stack)
    spec, lock = project.stack(stack), model.read(path)
    recipes = {name: resolved for name, resolved in lock.recipes.items() if name in spec.recipes}
    changes = {"recipes": recipes, "files": drift.project_files(project, spec)}
    changes["roots"] = {name: root for name, root in lock.roots.items() if name in spec.roots}
    changes["wheels"] = {
        name: wheels for name, wheels in lock.wheels.items() if name in spec.images
    }
    path.write_text(lock.model_copy(update=changes).text())


def add_recipe(folder, name, **keys):
    (folder / "recipes" / name).mkdir(exist_ok=True)
    recipe = {"name": name, "version": "1.0", "license": "MIT", "source": {}} | keys
    (folder / "recipes" / name / "recipe.yaml").write_text(yaml.safe_dump(recipe))


def remove(subject, pattern):
    """Delete what a glob matches in a copy of a root."""
    paths = subject.tree.glob(pattern, dangling=True)
    assert paths
    for path in paths:
        tree.remove(subject.tree.top / path[1:])


def own(subject, path):
    """Unshare a file in a hard-linked copy of a root, and return its host path for writing."""
    file = subject.tree.host(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists():
        shutil.move(shutil.copy(file, file.with_name("own copy")), file)
    return file


def compile_against(services, subject, source, folder, *libraries):
    """Compile a C file into a program of its name in `folder`, for the stack in a subject."""
    gcc = services.sandboxes.tool("device").bind(subject.tree.host("/opt"), "/opt")
    gcc = gcc.bind(source, "/tmp/source.c").bind(folder, "/out", writable=True)
    linking = (
        f"-L{LIBRARIES}",
        f"-Wl,-rpath,{LIBRARIES}",
        *(f"-l:{library}" for library in libraries),
    )
    command = ["gcc", "-D__HIP_PLATFORM_AMD__", "/tmp/source.c", *linking, f"-o/out/{source.stem}"]
    gcc.run(command).check("gcc")


def errors(findings):
    """Return the codes of the findings that are errors."""
    return {found.code for found in findings if found.severity == "error"}


def tar(members, mode="w:xz"):
    """Return a tar of (name, bytes) files, (name, target) links and (name, None) folders."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                member.type = tarfile.SYMTYPE if content else tarfile.DIRTYPE
                member.linkname, member.mode = content or "", 0o755
                archive.addfile(member)
    return buffer.getvalue()


def deb(control, members):
    parts = {
        "debian-binary": b"2.0\n",
        "control.tar.xz": tar([("./control", control.encode())]),
        "data.tar.xz": tar(members),
    }
    archive = b"!<arch>\n"
    for name, data in parts.items():
        header = f"{name:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n"
        archive += header.encode() + data + b"\n" * (len(data) % 2)
    return archive


def check_report(report):
    schema = json.loads((TOP / "docs/schemas/report.json").read_text())
    jsonschema.validate(report, schema)
    assert report.keys() <= schema["properties"].keys()
