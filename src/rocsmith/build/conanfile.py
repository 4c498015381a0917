"""The one conanfile. Each recipe is exported with it, as its conandata.yml."""

from pathlib import Path
from typing import Any

from conan import ConanFile


class Recipe(ConanFile):  # type: ignore[misc]
    settings: Any = ("root", "gfx")
    package_type = "unknown"

    def configure(self) -> None:
        if not self.conan_data["per_target"]:
            self.settings.rm_safe("gfx")

    def requirements(self) -> None:
        for reference in self.conan_data["requires"]:
            # The default modes would reuse a binary after a dependency has changed.
            self.requires(reference, package_id_mode="full_mode")

    def package(self) -> None:
        """Packages are staged side by side, outside the cache, which takes one writer."""
        for entry in Path(self.conf.get("user.rocsmith:staged")).iterdir():
            entry.rename(Path(self.package_folder, entry.name))
