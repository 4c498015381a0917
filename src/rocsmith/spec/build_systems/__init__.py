"""The build systems that a recipe can name, each as shell text."""

from rocsmith.spec.build import Build
from rocsmith.spec.build_systems.cmake import CMakeSystem
from rocsmith.spec.build_systems.meson import MesonSystem
from rocsmith.spec.build_systems.python import PythonSystem
from rocsmith.spec.build_systems.system import BuildSystem


def system_of(build: Build | None) -> BuildSystem | None:
    if build and build.cmake:
        return CMakeSystem(build, build.cmake)
    if build and build.meson:
        return MesonSystem(build, build.meson)
    if build and build.python:
        return PythonSystem(build, build.python)
    return None
