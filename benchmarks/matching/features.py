"""What the benchmark computes for a picture. It is computed once and kept in a folder."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from retrieval.vision import keypoints
from retrieval.vision.decoding import decode
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.keypoints import Keypoints
from retrieval.vision.keypoints.codes import root_sift
from retrieval.vision.picture import WORKING_SIDE, Floats

from ..quality import baseline

ROOTSIFT_POINTS = 600


@dataclass(frozen=True)
class Features:
    cache: Path

    def stored(self, data: bytes) -> Keypoints:
        return self._keypoints(data, keypoints.extract, WORKING_SIDE)

    def query(self, data: bytes) -> Keypoints:
        return self._keypoints(data, keypoints.extract_query, keypoints.QUERY_SIDE)

    def vector(self, data: bytes, name: str) -> Floats:
        descriptor = DESCRIPTORS[name]
        return self._cached(data, f"{name}.v{descriptor.version}", lambda: descriptor.extract(decode(data)))

    def rootsift(self, data: bytes, side: int = WORKING_SIDE) -> tuple[Floats, Floats]:
        """The places and descriptors of OpenCV's SIFT."""

        def compute() -> np.ndarray:
            sift = cv2.SIFT.create(ROOTSIFT_POINTS, contrastThreshold=0.01)
            found, descriptors = sift.detectAndCompute(decode(data, side).grey, None)
            return np.hstack([[point.pt for point in found], descriptors]) if found else np.empty((0, 130))

        rows = self._cached(data, f"sift{side}", lambda: compute().astype(np.float16)).astype(np.float32)
        return rows[:, :2].copy(), root_sift(rows[:, 2:])

    def plain_dinov2(self, files: list[bytes]) -> Floats:
        paths = [self._path(data, "baseline") for data in files]
        missing = {path: data for path, data in zip(paths, files, strict=True) if not path.exists()}
        if missing:
            sources = [path.with_suffix(".picture") for path in missing]
            for source, data in zip(sources, missing.values(), strict=True):
                source.write_bytes(data)
            for path, source, vector in zip(missing, sources, baseline.embed(sources), strict=True):
                np.save(path, vector)
                source.unlink()
        return np.array([np.load(path) for path in paths])

    def _keypoints(self, data: bytes, extract: Callable[..., Keypoints], side: int) -> Keypoints:
        kind = f"{extract.__name__}.v{keypoints.VERSION}"
        stored = self._cached(
            data, kind, lambda: np.frombuffer(extract(decode(data, side)).to_bytes(), np.uint8)
        )
        return Keypoints.from_bytes(stored.tobytes())

    def _cached(self, data: bytes, kind: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        path = self._path(data, kind)
        if not path.exists():
            np.save(path, compute())
        return np.load(path)

    def _path(self, data: bytes, kind: str) -> Path:
        (self.cache / kind).mkdir(parents=True, exist_ok=True)
        return self.cache / kind / f"{hashlib.sha256(data).hexdigest()}.npy"
