"""Normal scores for many series at once, in single precision and in loops that the compiler vectorises.

Each series has its own xoshiro128++ stream, keyed by the seed and its number. So a series is the same
however the work is split, and two scenarios with one seed share their random numbers.
"""

import math

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline, kernel

WIDTH = 256  # the most series in a block

# One workspace at constant offsets, or the compiler cannot tell that its rows never overlap.
_S0, _S1, _S2, _S3 = (row * WIDTH for row in range(4))
_FAST, _MIDDLE, _SLOW, _NOISE = (row * WIDTH for row in range(4))
_LOG = tuple(f32(c) for c in (4 / 9, 4 / 7, 4 / 5, 4 / 3, 4))
_SINE = tuple(f32((-1) ** k / math.factorial(2 * k + 1)) for k in range(3, -1, -1))
_COSINE = tuple(f32((-1) ** k / math.factorial(2 * k)) for k in range(4, -1, -1))


def streams(seed: int, purpose: int, series: Array) -> Array:
    """The starting state of each numbered series, by SplitMix64. Purposes are independent."""
    key = np.random.SeedSequence([seed, purpose]).generate_state(1, np.uint64)
    counts = 2 * np.resize(series, WIDTH).astype(np.uint64) + np.arange(2, dtype=np.uint64)[:, None]
    bits = key + counts * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.concatenate([bits, bits >> np.uint64(32)]).astype(u32).ravel()


@inline
def _rotated(bits: u32, places: int) -> u32:
    return u32(u32(bits << u32(places)) | u32(bits >> u32(32 - places)))


@inline
def _next(a: u32, b: u32, c: u32, d: u32) -> tuple[u32, u32, u32, u32, u32]:
    bits = u32(_rotated(u32(a + d), 7) + a)
    c, d = u32(c ^ a), u32(d ^ b)
    return bits, u32(a ^ d), u32(b ^ c), u32(c ^ u32(b << u32(9))), _rotated(d, 11)


@inline
def _polynomial(coefficients: tuple[f32, ...], x: f32) -> f32:
    total = f32(0)
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@inline
def _normal_pair(radial: u32, angular: u32) -> tuple[f32, f32]:
    """Box and Muller's transform. 31 bits set the radius, which reaches 6.6."""
    bits = f32(f32(np.int32(radial >> u32(1))) + f32(0.5)).view(np.int32)
    exponent = np.int32(np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23))  # leaves a mantissa within √2 of 1
    mantissa = np.int32(bits - np.int32(exponent << np.int32(23))).view(f32)
    ratio = (mantissa - f32(1)) / (mantissa + f32(1))
    square = f32(np.int32(np.int32(31) - exponent)) * f32(2 * math.log(2)) - ratio * _polynomial(_LOG, ratio * ratio)
    radius = np.sqrt(abs(square) * f32(0.5))
    # An angle within 45° of the diagonal, then a random sign for each coordinate.
    angle = (f32(np.int32(u32(angular << u32(2)))) + f32(2)) * f32(math.pi / 2**33)
    sine, cosine = angle * _polynomial(_SINE, angle * angle), _polynomial(_COSINE, angle * angle)
    first = u32(f32(radius * (cosine + sine)).view(u32) ^ u32(angular & u32(0x80000000)))
    second = u32(f32(radius * (cosine - sine)).view(u32) ^ u32(u32(angular << u32(1)) & u32(0x80000000)))
    return first.view(f32), second.view(f32)


@kernel
def new_workspace() -> Array:
    return np.zeros(5 * WIDTH, f32)


@inline
def next_scores(state: Array, work: Array, recursion: Array, t: int, scores: Array) -> None:
    """Fill ``scores`` with row t of each series, by `Persistence.recursion`."""
    width = len(scores)
    if t % 2 == 0:
        for i in range(width):
            radial, a, b, c, d = _next(state[_S0 + i], state[_S1 + i], state[_S2 + i], state[_S3 + i])
            angular, state[_S0 + i], state[_S1 + i], state[_S2 + i], state[_S3 + i] = _next(a, b, c, d)
            work[_NOISE + i], work[_NOISE + WIDTH + i] = _normal_pair(radial, angular)
    noise = work[_NOISE + t % 2 * WIDTH :]
    d0, d1, d2, g0, g1, g2, spread = recursion[t]
    for i in range(width):
        fast, middle, slow, shock = d0 * work[_FAST + i], d1 * work[_MIDDLE + i], d2 * work[_SLOW + i], noise[i]
        scores[i] = fast + middle + slow + spread * shock
        work[_FAST + i], work[_MIDDLE + i], work[_SLOW + i] = fast + g0 * shock, middle + g1 * shock, slow + g2 * shock


@kernel
def persistent_scores(state: Array, recursion: Array, width: int) -> Array:
    """Series of standard normal scores, shaped (T, width)."""
    scores, work = np.empty((len(recursion), width), f32), new_workspace()
    for t in range(len(recursion)):
        next_scores(state, work, recursion, t, scores[t])
    return scores
