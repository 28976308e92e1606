"""Pretrained networks that embed an object's crop. They need the `deep` extra."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cv2
import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.detection import Detection

Embedder = Callable[[Detection], Floats]

DINOV2 = "facebook/dinov2-small"
RESNET = "timm/resnet18.a1_in1k"
# Both were trained on 224-pixel squares with ImageNet's statistics.
_INPUT_SIZE = 224
_MEAN, _STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@cache
def load_dinov2() -> Embedder:
    """Load DINOv2. It embeds an object on white as its class token: 384 values, unit norm."""
    with _convert_load_errors(DINOV2):
        import transformers

        transformers.logging.disable_progress_bar()
        model = transformers.AutoModel.from_pretrained(DINOV2).eval()

    def embed(detection: Detection) -> Floats:
        masked_image = np.where(detection.pixels[..., 3:] > 0, detection.image, 255)
        token = model(_preprocess(masked_image, 255)).pooler_output[0].numpy().astype(float)
        return token / np.linalg.norm(token)

    model.requires_grad_(False)
    return embed


@cache
def load_resnet() -> Embedder:
    """Load ResNet-18. It embeds the unmasked crop, as in the paper, as 512 pooled activations."""
    with _convert_load_errors(RESNET):
        import timm

        model = timm.create_model(f"hf_hub:{RESNET}", pretrained=True, num_classes=0).eval()
    model.requires_grad_(False)

    def embed(detection: Detection) -> Floats:
        return model(_preprocess(detection.image, detection.image[0, 0]))[0].numpy().astype(float)

    return embed


@contextmanager
def _convert_load_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{name} needs the deep extra ({error}). Run: pip install 'mhng_ros[deep]'"
        ) from error
    except OSError as error:
        raise InputError(
            f"{name} could not be loaded from huggingface.co or its cache. Connect once to "
            f"download it. ({str(error).splitlines()[0]})"
        ) from error


def _preprocess(image: Any, fill: Any) -> Any:
    """Return a normalized (1, 3, 224, 224) tensor of the BGR `image`, padded with `fill`."""
    import torch

    scale = _INPUT_SIZE / max(image.shape[:2])
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    square = np.full((_INPUT_SIZE, _INPUT_SIZE, 3), fill, np.uint8)
    top, left = (_INPUT_SIZE - height) // 2, (_INPUT_SIZE - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(
        image, (width, height), interpolation=interpolation
    )
    normalized = (square[..., ::-1] / 255 - _MEAN) / _STD
    return torch.from_numpy(normalized.transpose(2, 0, 1)[None].astype(np.float32))
