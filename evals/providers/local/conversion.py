"""This module converts Llama safetensors to a CTranslate2 int8 model.

CTranslate2's own converter would need torch.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that the weights are stored in)
import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file

from evals.providers.local.chatml import TURN_END, TURN_START, ChatML

CONVERSION_VERSION = 1  # raise it when `convert` changes, so that cached copies are not reused


def check_supported(source: Path) -> None:
    config = _config(source)
    if config.get("model_type") != "llama":
        raise ValueError(f"its architecture is {config.get('model_type')}; only Llama is supported")
    if config.get("head_dim") not in {None, config["hidden_size"] // config["num_attention_heads"]}:
        raise ValueError("its head_dim is not supported")
    for variant in ("attention_bias", "mlp_bias", "quantization_config", "rope_scaling"):
        if config.get(variant):
            raise ValueError(f"its {variant} is not supported")
    if _rope(config).get("rope_type", "default") != "default":
        raise ValueError("its rope_type is not supported")
    if not {TURN_START, TURN_END} <= set(ChatML(source).vocabulary):
        raise ValueError("it is not a ChatML chat model")


def convert(source: Path, weight_files: list[Path], target: Path) -> None:
    if not weight_files:
        raise ValueError("it has no safetensors weights")
    config = _config(source)
    heads = config["num_attention_heads"]
    key_value_heads = config.get("num_key_value_heads", heads)
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        num_heads_kv=None if key_value_heads == heads else key_value_heads,
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=_rope(config).get("rope_theta", 10_000),
    )
    tensors = {name: array for file in weight_files for name, array in load_file(file).items()}
    _fill(spec.decoder, tensors)

    vocabulary = ChatML(source).vocabulary
    padding = [f"<unused {number}>" for number in range(len(vocabulary), config["vocab_size"])]
    spec.register_vocabulary(vocabulary + padding)
    spec.config.bos_token = TURN_START
    spec.config.eos_token = spec.config.unk_token = TURN_END
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    shutil.copyfile(source / "config.json", target / "source_config.json")


def context_tokens(converted: Path) -> int:
    return int(_config(converted, "source_config.json")["max_position_embeddings"])


def _config(folder: Path, name: str = "config.json") -> Any:
    return json.loads((folder / name).read_bytes())


def _rope(config: Any) -> Any:
    return config.get("rope_parameters") or config  # newer files nest these settings


def _fill(decoder: Any, tensors: dict[str, NDArray[Any]]) -> None:
    def weight(*names: str) -> NDArray[np.float32]:
        return np.concatenate([tensors[f"{name}.weight"].astype(np.float32) for name in names])

    decoder.scale_embeddings = False
    decoder.embeddings.weight = weight("model.embed_tokens")
    decoder.layer_norm.gamma = weight("model.norm")
    tied = "lm_head.weight" not in tensors
    decoder.projection.weight = decoder.embeddings.weight if tied else weight("lm_head")
    for number, layer in enumerate(decoder.layer):
        at = f"model.layers.{number}"
        attention, feed_forward = layer.self_attention, layer.ffn
        attention.layer_norm.gamma = weight(f"{at}.input_layernorm")
        attention.linear[0].weight = weight(*(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        attention.linear[1].weight = weight(f"{at}.self_attn.o_proj")
        feed_forward.layer_norm.gamma = weight(f"{at}.post_attention_layernorm")
        feed_forward.linear_0.weight = weight(f"{at}.mlp.gate_proj")
        feed_forward.linear_0_noact.weight = weight(f"{at}.mlp.up_proj")
        feed_forward.linear_1.weight = weight(f"{at}.mlp.down_proj")
