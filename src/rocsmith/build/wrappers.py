"""The repair `wrap`: C functions that take the place of some of a library's.

They go into a library of their own, which the wrapped one names as its filter (DT_FILTER). The
loader then searches the filter first, whether a program links the library or opens it.
"""

import struct
from collections.abc import Mapping
from pathlib import Path

from rocsmith.build.companions import compile_companion, patch
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats import elf, symbol_versions
from rocsmith.formats.sections import ElfImage, mapping
from rocsmith.formats.tree import Tree
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Recipe, Wrapper
from rocsmith.subjects.sandbox import Sandbox

_ENTRY = struct.Struct("<qQ")
_NEEDED, _FILTER = 1, 0x7FFFFFFF


def wrap_libraries(
    cache: ResultCache, tools: Sandbox, recipe: Recipe, sources: Path, common: Path
) -> None:
    """Apply a recipe's `wrap` repairs. `tools` shows its requirements as /required."""
    wrappers = [repair.wrap for repair in recipe.repairs if repair.wrap]
    for number, wrapper in enumerate(wrappers, start=1):
        library = Tree(common).host(wrapper.library)
        versions = _versions(recipe, wrapper, library)
        made = common / LIBRARIES / f"librocsmith-wrap-{recipe.name}-{number}.so"
        arguments = [
            *(f"/src/{source}" for source in wrapper.sources),
            *("-isystem", "/src/usr/include", "-isystem", "/required/include"),
            *("/wrapped.so", "-Wl,--version-script=exports,--no-undefined-version"),
        ]
        with cache.scratch() as work:
            (work / "exports").write_text(_version_script(versions))
            sandbox = tools.bind(sources, "/src").bind(library, "/wrapped.so")
            compile_companion(sandbox, work, arguments, made)
        _add_filter(tools, library, made.name)


def _versions(recipe: Recipe, wrapper: Wrapper, library: Path) -> dict[str, str]:
    """Return the symbol version of each wrapped function, which is empty if it has none."""
    if not library.is_file() or not elf.is_host_binary(library):
        raise BuildError(
            f"The recipe {recipe.name} has no library {wrapper.library} in its common part.",
            fix='"wrap.library" takes a path below the prefix.',
        )
    if absent := sorted(set(wrapper.functions) - ElfImage(mapping(library)).defined()):
        raise BuildError(
            f"The recipe {recipe.name} wraps {', '.join(absent)}, which {library.name} lacks.",
            fix="Correct the repair, or remove it if it has outlived its cause.",
        )
    dynamic = elf.dynamic(library)
    versions = symbol_versions.default_versions(library) if dynamic.versions else {}
    named = {symbol: name for symbol, name in versions.items() if name != dynamic.soname}
    return {function: named.get(function, "") for function in wrapper.functions}


def _version_script(versions: Mapping[str, str]) -> str:
    """Return a version script that exports only the wrapped functions.

    ld cannot mix versioned and unversioned symbols, so if one has no version, none gets one.
    """
    if not all(versions.values()):
        versions = dict.fromkeys(versions, "")
    blocks = []
    for version in sorted(set(versions.values())):
        names = " ".join(f"{name};" for name in versions if versions[name] == version)
        blocks.append(f"{version} {{ global: {names} local: *; }};\n")
    return "".join(blocks)


def _add_filter(tools: Sandbox, library: Path, soname: str) -> None:
    """Give a library a DT_FILTER entry, and a DT_NEEDED one for tools that ignore filters.

    patchelf cannot add a filter, so it adds two DT_NEEDED entries, and the tag of one is changed.
    """
    patch(tools, library, "--add-needed", soname)
    patch(tools, library, "--add-needed", soname)
    image = ElfImage(mapping(library))
    strings, wanted = image.content(".dynstr"), f"{soname}\0".encode()
    index, name = next(
        (index, value)
        for index, (tag, value) in enumerate(_ENTRY.iter_unpack(image.content(".dynamic")))
        if tag == _NEEDED and strings.startswith(wanted, value)
    )
    with library.open("r+b") as file:
        file.seek(image.sections[".dynamic"].start + index * _ENTRY.size)
        file.write(_ENTRY.pack(_FILTER, name))
