"""Normal scores for many series at once, in single precision and in loops that the compiler vectorises.

Each series has its own xoshiro128++ stream, keyed by the seed, what is predicted and its number. So a series is
the same however the work is split, and a run's scenarios share their random numbers while other variables do not.
"""

import hashlib
import math
from functools import lru_cache

import numpy as np
from numpy import float32 as f32, uint32 as u32

from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline, kernel
from raingate.numerics.special import polynomial

WIDTH = 256  # the most series in a block

# One workspace at constant offsets, or the compiler cannot tell that its rows never overlap.
_S0, _S1, _S2, _S3, _RADIAL, _ANGULAR = (row * WIDTH for row in range(6))
SCORE, _FAST, _MIDDLE, _SLOW, _NOISE, _SPARE = (row * WIDTH for row in range(6))
_LOG = tuple(f32(c) for c in (2 / 7, 2 / 5, 2 / 3, 2))
_SINE = tuple(f32((-1) ** k / math.factorial(2 * k + 1)) for k in range(3, -1, -1))
_COSINE = tuple(f32((-1) ** k / math.factorial(2 * k)) for k in range(4, -1, -1))


def stream_of(name: str, observed: Array) -> int:
    """A number that tells one measured variable from another, from its name and the values that were fitted."""
    digest = hashlib.sha256(name.encode() + (observed + 0.0).astype("<f8").tobytes()).digest()
    return int.from_bytes(digest[:8], "little")


@lru_cache(maxsize=16)
def _key(seed: int, purpose: int, stream: int) -> Array:
    return np.random.SeedSequence([seed, purpose, stream]).generate_state(1, np.uint64)


def streams(seed: int, purpose: int, series: Array, stream: int = 0) -> Array:
    """The starting state of each numbered series, by SplitMix64. Purposes and streams are independent."""
    counts = np.zeros((2, WIDTH), np.uint64)
    counts[:, : len(series)] = 2 * series + np.arange(2)[:, None]
    bits = _key(seed, purpose, stream) + counts * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.concatenate([bits, bits >> np.uint64(32), bits]).astype(u32).ravel()


@inline
def _rotated(bits: u32, places: int) -> u32:
    return u32(u32(bits << u32(places)) | u32(bits >> u32(32 - places)))


@inline
def _next(a: u32, b: u32, c: u32, d: u32) -> tuple[u32, u32, u32, u32, u32]:
    bits = u32(_rotated(u32(a + d), 7) + a)
    c, d = u32(c ^ a), u32(d ^ b)
    return bits, u32(a ^ d), u32(b ^ c), u32(c ^ u32(b << u32(9))), _rotated(d, 11)


@inline
def _radius(radial: u32) -> f32:
    """sqrt(-log(uniform)), for Box and Muller's transform. With 31 bits, normals reach 6.6."""
    bits = f32(f32(np.int32(radial >> u32(1))) + f32(0.5)).view(np.int32)
    exponent = np.int32(np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23))  # leaves a mantissa within √2 of 1
    mantissa = np.int32(bits - np.int32(exponent << np.int32(23))).view(f32)
    ratio = (mantissa - f32(1)) / (mantissa + f32(1))
    return np.sqrt(f32(np.int32(np.int32(31) - exponent)) * f32(math.log(2)) - ratio * polynomial(_LOG, ratio * ratio))


@inline
def _normal_pair(radius: f32, angular: u32) -> tuple[f32, f32]:
    """An angle within 45° of the diagonal, then a random sign for each coordinate."""
    angle = f32(np.int32(u32(angular << u32(2)))) * f32(math.pi / 2**33)
    sine = angle * polynomial(_SINE, angle * angle)
    cosine = polynomial(_COSINE, angle * angle)
    first = u32(f32(radius * (cosine + sine)).view(u32) ^ u32(angular & u32(0x80000000)))
    second = u32(f32(radius * (cosine - sine)).view(u32) ^ u32(u32(angular << u32(1)) & u32(0x80000000)))
    return first.view(f32), second.view(f32)


@inline
def new_workspace() -> Array:
    return np.zeros(6 * WIDTH, f32)


@inline
def next_scores(state: Array, work: Array, recursion: Array, t: int, width: int) -> None:
    """Put row t of each series at ``work[SCORE + i]``, by `Persistence.recursion`. Short loops pipeline best."""
    if t % 2 == 0:
        for i in range(width):
            state[_RADIAL + i], a, b, c, d = _next(state[_S0 + i], state[_S1 + i], state[_S2 + i], state[_S3 + i])
            state[_ANGULAR + i], state[_S0 + i], state[_S1 + i], state[_S2 + i], state[_S3 + i] = _next(a, b, c, d)
        for i in range(width):
            work[_NOISE + i] = _radius(state[_RADIAL + i])
        for i in range(width):
            work[_NOISE + i], work[_SPARE + i] = _normal_pair(work[_NOISE + i], state[_ANGULAR + i])
    d0, d1, d2, spread = recursion[t, 0], recursion[t, 1], recursion[t, 2], recursion[t, 6]
    g0, g1, g2 = recursion[t, 3], recursion[t, 4], recursion[t, 5]
    for i in range(width):
        fast = d0 * work[_FAST + i]
        middle = d1 * work[_MIDDLE + i]
        slow = d2 * work[_SLOW + i]
        shock, work[_NOISE + i] = work[_NOISE + i], work[_SPARE + i]
        work[SCORE + i] = fast + middle + slow + spread * shock
        work[_FAST + i] = fast + g0 * shock
        work[_MIDDLE + i] = middle + g1 * shock
        work[_SLOW + i] = slow + g2 * shock


@kernel
def fill_scores(state: Array, recursion: Array, scores: Array) -> None:
    """Fill ``scores`` (T, width) with series of standard normal scores."""
    work = new_workspace()
    width = scores.shape[1]
    for t in range(len(recursion)):
        next_scores(state, work, recursion, t, width)
        for i in range(width):
            scores[t, i] = work[SCORE + i]
