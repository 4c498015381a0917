"""Why the runtime refused a file's device code, or died while it loaded that code."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rocsmith.errors import BuildError
from rocsmith.findings import Finding, finding
from rocsmith.formats import code_objects, elf
from rocsmith.formats.code_objects import Code
from rocsmith.formats.tree import Tree
from rocsmith.spec.targets import Target

MISSING = "code-object-missing-for-target"


@dataclass(frozen=True)
class Explainer:
    """Explains a refusal by comparing the targets in a file with the device."""

    files: Tree
    """The files as the program saw them."""
    target: Target
    device: Target
    """The target as the runtime reports it, which HSA_OVERRIDE_GFX_VERSION can change."""
    runtime: str = ""
    """The path of the process's libamdhip64."""

    def named(self, name: str) -> "Explainer":
        return replace(self, device=replace(self.device, name=name))

    def with_xnack(self, *, is_on: bool) -> "Explainer":
        has_feature = self.device.xnack is not None
        return replace(self, device=replace(self.device, xnack=is_on if has_feature else None))

    def fat_binary(self, path: str) -> Finding | None:
        """Return a finding if a program or library has no code that runs on the device."""
        with suppress(OSError, BuildError):
            if elf.is_host_binary(host := self.files.host(path)):
                bundles = code_objects.in_library(host)
                return self._unfit(path, code_objects.as_picked_by(self._soname, bundles))
        return None

    def fat_binaries(self, paths: Iterable[str]) -> Iterator[Finding]:
        return filter(None, map(self.fat_binary, paths))

    def module(self, path: str, header: bytes) -> Finding | None:
        """Like `fat_binary`, for a code object or bundle. With no path, judge its ELF header."""
        names = {self.target.processor.elf_machine: self.target.name}
        if self.target.generic and self.target.processor.generic:
            names[self.target.generic.elf_machine] = self.target.processor.generic
        if not path:
            code = code_objects.of_elf(header, names)
            return self._unfit("A module in memory", [{code}]) if code else None
        with suppress(OSError, BuildError):
            codes = code_objects.in_file(host := self.files.host(path), names, self._soname)
            if not codes:
                return self._found(MISSING, f"{path} is no code object.")
            if not (found := self._unfit(path, [codes])) and code_objects.is_stripped(host):
                return self._found("code-object-stripped", f"{path} was stripped.")
            return found
        return None

    def refused(self, path: str, error: str) -> Finding:
        """Return the finding for a refusal that reading the file does not explain."""
        return self._found(
            MISSING, f"On {self.device.id}, HIP refuses the code of {path}: {error}."
        )

    def _unfit(self, path: str, bundles: Sequence[Collection[Code]]) -> Finding | None:
        device = self.device
        unfit = [bundle for bundle in bundles if not any(code.runs_on(device) for code in bundle)]
        if not unfit:
            return None
        has = {code for bundle in unfit for code in bundle}
        if near := sorted(str(code) for code in has if code.is_for(device)):
            detail = f"{path} has code for {', '.join(near)}, and the device is {device.id}."
            return self._found("target-id-mismatch", detail)
        count = len({code.name for code in has})
        others = "1 target" if count == 1 else f"{count} targets"
        part = (
            f" in {len(unfit)} of its {len(bundles)} bundles" if len(unfit) < len(bundles) else ""
        )
        detail = f"{path} has code for {others}{part}, but not for {device.name}."
        return self._found(MISSING, detail + code_objects.why_overlooked(unfit, device))

    @functools.cached_property
    def _soname(self) -> str:
        with suppress(OSError, BuildError):
            return elf.dynamic(self.files.host(self.runtime)).soname or ""
        return ""

    def _found(self, code: str, detail: str) -> Finding:
        return finding(code, detail, target=self.target.name)
