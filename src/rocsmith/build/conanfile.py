"""The one conanfile. Each recipe is exported with it, as its conandata.yml."""

from pathlib import Path
from typing import Any

from conan import ConanFile

from rocsmith.build.conan import stage_package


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
        stage_package(
            self.conan_data,
            self.settings.get_safe("gfx"),
            [Path(dependency.package_folder) for dependency in self.dependencies.values()],
            Path(self.package_folder),
        )
