"""MIOpen's heuristic models: Keras networks, in the JSON that frugally-deep reads.

frugally-deep 0.16 changed from the Keras 2 layout to that of Keras 3. A file's own `keras_version`
says nothing about this, so the layout is read from its structure.
"""

import base64
import copy
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rocsmith.errors import BuildError

Array = NDArray[np.float64]

Layout = Literal["Keras 2", "Keras 3"]
Layer = dict[str, Any]

_ACTIVATIONS: Mapping[str, Callable[[Array], Array]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": lambda x: np.tanh(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softmax": lambda x: np.exp(x - np.logaddexp.reduce(x, axis=-1, keepdims=True)),
}


@dataclass(frozen=True)
class Network:
    name: str
    data: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Network | None":
        """Read a model.

        Return None for a metadata file, which has the same ending but no network.
        """
        try:
            data = json.loads(path.read_bytes())
            if "architecture" not in data:
                return None
            network = cls(path.name, data)
            _ = network.layout, network.layer_types
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise BuildError(f"{path.name} is not a model in JSON: {error!r}.") from None
        return network

    @property
    def layers(self) -> list[Layer]:
        return list(_all_layers(self.data["architecture"]))

    @property
    def layer_types(self) -> set[str]:
        return {layer["class_name"] for layer in self.layers}

    @property
    def layout(self) -> Layout:
        def is_old(layer: Layer) -> bool:
            linked = any(isinstance(node, list) for node in layer.get("inbound_nodes", ()))
            return linked or "batch_input_shape" in layer["config"]

        return "Keras 2" if any(map(is_old, self.layers)) else "Keras 3"

    def text(self) -> str:
        return json.dumps(self.data, separators=(",", ":"))

    def migrated(self) -> "Network":
        """Return the same network in the Keras 3 layout. The weights are not touched."""
        network = Network(self.name, copy.deepcopy(self.data))
        for layer in network.layers:
            if "batch_input_shape" in layer["config"]:
                layer["config"]["batch_shape"] = layer["config"].pop("batch_input_shape")
            layer["inbound_nodes"] = [_new_node(node) for node in layer.get("inbound_nodes", ())]
        return network

    @property
    def test_vectors(self) -> list[tuple[list[Array], list[Array]]]:
        """The inputs and outputs that Keras recorded in the file."""
        return [
            (
                [_tensor(stored) for stored in test["inputs"]],
                [_tensor(stored) for stored in test["outputs"]],
            )
            for test in self.data.get("tests", ())
        ]

    def with_test_vectors(self, vectors: Sequence[tuple[list[Array], list[Array]]]) -> "Network":
        tests = [
            {"inputs": list(map(_encoded, inputs)), "outputs": list(map(_encoded, outputs))}
            for inputs, outputs in vectors
        ]
        return Network(self.name, self.data | {"tests": tests})

    def predict(self, inputs: Sequence[Array]) -> list[Array]:
        """Evaluate a feed-forward network of the Keras 2 layout, in double precision."""
        config = self.data["architecture"]["config"]
        values = {port[0]: x for port, x in zip(config["input_layers"], inputs, strict=True)}
        for layer in config["layers"]:
            if layer["name"] not in values:
                nodes = layer["inbound_nodes"]
                if len(nodes) != 1:
                    raise self._cannot(f"the shared layer {layer['name']}")
                values[layer["name"]] = self._apply(layer, [values[port[0]] for port in nodes[0]])
        return [values[port[0]] for port in config["output_layers"]]

    def _apply(self, layer: Layer, inputs: list[Array]) -> Array:
        kind, config, x = layer["class_name"], layer["config"], inputs[0]
        activation = config.get("activation", "linear")
        if activation not in _ACTIVATIONS:
            raise self._cannot(f"the activation {activation}")
        if kind == "Dense":
            parameters = self.data["trainable_params"][layer["name"]]
            x = x @ _floats(parameters["weights"]).reshape(-1, config["units"])
            x = x + _floats(parameters["bias"]) if config["use_bias"] else x
        elif kind == "ReLU":
            top, bend = config["max_value"], config["threshold"]
            above = x if top is None else np.minimum(x, top)
            x = np.where(x >= bend, above, config["negative_slope"] * (x - bend))
        elif kind == "Add":
            x = np.sum(inputs, axis=0)
        elif kind not in {"Activation", "Dropout"}:
            raise self._cannot(f"{kind} layers")
        return _ACTIVATIONS[activation](x)

    def _cannot(self, what: str) -> BuildError:
        return BuildError(
            f"{self.name} cannot be migrated: rocsmith does not evaluate {what}.",
            fix='Leave it out with a repair that has "omit" and "loses".',
        )


def _all_layers(model: Layer) -> Iterator[Layer]:
    for layer in model["config"]["layers"]:
        yield layer
        if "layers" in layer["config"]:
            yield from _all_layers(layer)


def _new_node(node: list[Any] | dict[str, Any]) -> dict[str, Any]:
    if isinstance(node, dict):
        return node
    tensors = [{"class_name": "__keras_tensor__", "config": {"keras_history": p[:3]}} for p in node]
    return {"args": tensors if len(tensors) == 1 else [tensors], "kwargs": {}}


def _floats(chunks: list[str]) -> Array:
    return np.frombuffer(base64.b64decode("".join(chunks)), "<f4").astype(np.float64)


def _tensor(stored: dict[str, Any]) -> Array:
    return _floats(stored["values"]).reshape(stored["shape"])


def _encoded(tensor: Array) -> dict[str, Any]:
    values = base64.b64encode(tensor.astype("<f4").tobytes()).decode()
    return {"shape": list(tensor.shape), "values": [values]}
