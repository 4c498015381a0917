"""Whether the reader inside libMIOpen can load the models that are there."""

from collections.abc import Iterator
from dataclasses import dataclass

from rocsmith.errors import BuildError
from rocsmith.findings import Finding, finding
from rocsmith.knowledge import known
from rocsmith.libraries.miopen.installation import DATABASES, Installation
from rocsmith.libraries.miopen.models import Network
from rocsmith.subjects.scope import Scope

_MODELS = known("libraries/miopen/rules.yaml")["models"]


@dataclass(frozen=True)
class ModelReader:
    """The frugally-deep in one libMIOpen, identified by the library's strings."""

    layouts: frozenset[str]
    lacks: frozenset[str]

    @classmethod
    def of(cls, miopen: Installation) -> "ModelReader | None":
        constants = miopen.constants
        if _MODELS["reader"].encode() not in constants:
            return None
        layouts = (
            name for key, name in _MODELS["layouts"].items() if f"{key}\0".encode() in constants
        )
        lacks = (
            n for n, sign in _MODELS["dropped_layers"].items() if sign.encode() not in constants
        )
        return cls(frozenset(layouts), frozenset(lacks))

    def objection(self, network: Network) -> str | None:
        """Return why the reader cannot load a network, or None if it can."""
        reasons = []
        if self.layouts and network.layout not in self.layouts:
            reads = " or ".join(sorted(self.layouts))
            reasons.append(f"the {network.layout} layout, where the reader takes {reads}")
        if layers := sorted(network.layer_types & self.lacks):
            reasons.append(f"{' and '.join(layers)} layers, which the reader lacks")
        return f"{network.name} has {', and '.join(reasons)}." if reasons else None


def check(scope: Scope, miopen: Installation) -> Iterator[Finding]:
    if (reader := ModelReader.of(miopen)) is None:
        yield finding("heuristics-disabled", f"{miopen.path} has no frugally-deep in it.")
        return
    # Models in the usual place matter even if MIOpen looks elsewhere, as users point it there.
    usual, folder = f"{miopen.prefix}/{DATABASES}", miopen.database_folder
    models = scope.data_files(usual, ".model") | scope.data_files(folder, ".model")
    for name, path in models.items():
        try:
            objection = (network := Network.read(path)) and reader.objection(network)
        except BuildError as error:
            objection = error.message
        if objection:
            lost = next(
                (v for k, v in _MODELS["purposes"].items() if name.endswith(k)), "its predictions"
            )
            yield finding("model-reader-mismatch", f"{objection} Lost: {lost}.")
    for device in scope.devices:
        sign = _MODELS["own"].get(device.name)
        owner = device.name if sign and sign.encode() in miopen.constants else _MODELS["shared"]
        for name in (f"{owner}.tn.model", f"{owner}_metadata.tn.model"):
            if not scope.subject.tree.exists(f"{folder}/{name}"):
                elsewhere = f" MIOpen does not look in {usual}." if name in models else ""
                detail = f"{folder} lacks {name}.{elsewhere}"
                yield finding("heuristic-model-missing", detail, target=device.name)
                break
