"""Download distilgpt2, and write it as a GGUF file in F32 to the path that is the argument.

It needs the packages of tests/tools/models.txt.
"""

import hashlib
import json
import re
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "distilbert/distilgpt2"
SHA256 = {
    "config.json": "4ec5947c1d59fee6212cdf3b0ec1a53eac02092554c5ff0a733488cbd2c64f3a",
    "merges.txt": "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5",
    "model.safetensors": "e1ff18884359fe8beb795a5f414feb85a6ce3d929ad019c0d958c039d2b94a1b",
    "vocab.json": "196139668be63f3b5d6574427317ae82f612a97c5d1cdaf36ed2256dbf636783",
}


def download(name):
    path = Path(hf_hub_download(MODEL, name))
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != SHA256[name]:
        sys.exit(f"{name} of {MODEL} has the sha256 {found}, and not {SHA256[name]}.")
    return path


def add_shape(writer, config):
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])


def add_tokenizer(writer, config):
    numbers = json.loads(download("vocab.json").read_bytes())
    kinds = [gguf.TokenType.NORMAL] * len(numbers)
    kinds[config["eos_token_id"]] = gguf.TokenType.CONTROL
    _version, *merges = download("merges.txt").read_text(encoding="utf-8").splitlines()
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(numbers, key=numbers.get))
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_weights(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, tensor in load_file(download("model.safetensors")).items():
        if name.endswith(".attn.bias"):  # The causal mask.
            continue
        # GPT-2's layers keep their matrices with a row for each input.
        is_transposed = re.search(r"\.c_\w+\.weight$", name)
        own_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(own_name, tensor.T.copy() if is_transposed else tensor)


def main(path):
    config = json.loads(download("config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "gpt2")
    add_shape(writer, config)
    add_tokenizer(writer, config)
    add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
