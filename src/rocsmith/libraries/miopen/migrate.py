"""Migrating heuristic models, with proof that they predict what they did before."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rocsmith.errors import BuildError
from rocsmith.libraries.miopen.models import Network
from rocsmith.subjects.sandbox import Sandbox

PROOF_VECTORS = 32
TOLERANCE = 1e-4
"""The tolerance that frugally-deep applies to test vectors."""


def migrate(models: Sequence[Path], sandbox: Sandbox, reader: str, scratch: Path) -> None:
    """Rewrite the Keras 2 networks among some files.

    The real reader must then load each, and also give what NumPy computes from the original for
    seeded inputs. Those extra vectors do not ship, as MIOpen would check them at every start.
    """
    networks = {path: Network.read(path) for path in models}
    old = {
        path: network
        for path, network in networks.items()
        if network and network.layout == "Keras 2"
    }
    if not old:
        raise BuildError(
            "No model that is to be migrated has the Keras 2 layout.",
            fix="Correct the pattern, or remove the repair: it has outlived its cause.",
        )
    for path, original in old.items():
        migrated = original.migrated()
        (scratch / path.name).write_text(migrated.text())
        (scratch / f"{path.name}.proof").write_text(proof(original, migrated).text())
        path.unlink()
        path.write_text(migrated.text())
        path.chmod(0o644)
    files = [f"./{file.name}" for file in sorted(scratch.iterdir())]
    done = sandbox.bind(scratch, "/models").run([reader, *files], cwd="/models")
    done.check("Checking the migrated models")


def proof(original: Network, migrated: Network) -> Network:
    """Return the migrated network, with the original's predictions as its test vectors."""
    for inputs, recorded in original.test_vectors:
        for ours, theirs in zip(original.predict(inputs), recorded, strict=True):
            if not np.allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE):
                raise BuildError(f"{original.name} does not give the outputs that it has recorded.")
    random = np.random.default_rng(0)
    vectors = []
    for _ in range(PROOF_VECTORS):
        shapes = original.data["input_shapes"]
        inputs = [random.normal(size=s).astype(np.float32).astype(np.float64) for s in shapes]
        vectors.append((inputs, original.predict(inputs)))
    return migrated.with_test_vectors(vectors)
