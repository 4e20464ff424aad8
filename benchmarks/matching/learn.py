"""python -m benchmarks.matching.learn: writes the codebook of keypoints, from scikit-image's pictures.

Another processor may round differently, so raise `keypoints.VERSION` whenever the result is committed.
"""

from collections.abc import Iterator

import cv2
import faiss
import numpy as np
from scipy.stats import ortho_group
from skimage import data

from retrieval.vision.keypoints.codes import CENTRES, CODEBOOK, root_sift
from retrieval.vision.keypoints.extraction import detect
from retrieval.vision.picture import Floats, Pixels, shrink

# These come with the package, and its documentation gives each as CC0 or free of known copyright.
PICTURES = ("astronaut", "camera", "chelsea", "coffee", "coins", "rocket", "brick", "text", "horse")
COMPONENTS = 32
WHITENING = 0.25


def main() -> None:
    rng = np.random.default_rng(0)
    descriptors = root_sift(np.concatenate([detect(view, 600)[1] for view in draw_views(rng)]))
    mirrored = descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)].reshape(-1, 128)
    even, odd = (descriptors + mirrored) / 2, (descriptors - mirrored) / 2
    mean = even.mean(axis=0)
    projection = np.hstack([learn_projection(even - mean, rng), learn_projection(odd, rng)])
    first, second = np.hsplit(np.sign((descriptors - mean) @ projection), 2)
    centres = np.stack([cluster(first), cluster_opposites(second, rng)])
    np.savez_compressed(
        CODEBOOK,
        mean=mean,
        projection=projection.astype(np.float32),
        centres=np.rint(centres * 127).astype(np.int8),
    )
    print(f"Learned from {len(descriptors):,} points: {CODEBOOK}")


def draw_views(rng: np.random.Generator) -> Iterator[Pixels]:
    """Each picture at several sizes, stretched, and as a negative."""
    for name in PICTURES:
        pixels = getattr(data, name)()
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
        grey = grey.astype(np.uint8) * (255 if grey.dtype == bool else 1)
        for side in (448, 384, 320, 256, 192) * 2:
            stretched = cv2.resize(grey, None, fx=rng.uniform(0.6, 1.6), fy=1)
            view = shrink(np.asarray(stretched, np.uint8), side)
            yield 255 - view if rng.random() < 0.5 else view


def learn_projection(vectors: Floats, rng: np.random.Generator) -> np.ndarray:
    """64 directions: the partly whitened principal components, under two random rotations."""
    variances, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors / len(vectors))
    basis = axes[:, -COMPONENTS:] / variances[-COMPONENTS:] ** WHITENING
    return np.hstack([basis @ ortho_group.rvs(COMPONENTS, random_state=rng) for _ in range(2)])


def cluster(signs: np.ndarray) -> np.ndarray:
    kmeans = faiss.Kmeans(signs.shape[1], CENTRES, niter=20, seed=0)
    kmeans.train(signs.astype(np.float32))
    return kmeans.centroids


def cluster_opposites(signs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """k-means in which centre 2n + 1 is held to the opposite of centre 2n."""
    centres = signs[rng.choice(len(signs), CENTRES // 2, replace=False)]
    for _ in range(20):
        products = signs @ centres.T
        nearest = (2 * np.abs(products) - (centres**2).sum(axis=1)).argmax(axis=1)
        aligned = signs * np.sign(products[np.arange(len(signs)), nearest])[:, None]
        centres = np.array([aligned[nearest == centre].mean(axis=0) for centre in range(len(centres))])
    return np.stack([centres, -centres], axis=1).reshape(CENTRES, -1)


if __name__ == "__main__":
    main()
