"""Sequential minimal optimisation of a two-class SVM.

Pairs are chosen as in Fan, Chen and Lin (2005), JMLR 6:1889, and ties are broken as libsvm breaks
them: a nearly flat SVM stops far from its optimum, so the path decides the answer.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from nestling.scorers.compiled import LANES, compiled, reinterpret
from nestling.scorers.kernel import (
    OVERRUN,
    RBF,
    Kernel,
    Pair,
    Rows,
    fill_row,
    point_of,
    self_similarity,
)

OUTPUT, RISING, FALLING, DIAGONAL, KEYS = range(5)
"""Rows of `Problem.state`. A member that may rise has its label in RISING, else minus infinity,
and one that may fall has it in FALLING, else infinity. So no loop over members needs a branch."""
COEFFICIENT, BOUND = range(2)
"""Rows of `Problem.dual`. Both carry the label's sign, and the other bound is zero."""

ROUND = 150
"""Steps over all members, between attempts to go on with fewer."""
MOST_ACTIVE = 2048


class Problem(NamedTuple):
    state: np.ndarray
    dual: np.ndarray


def work_space(size: int) -> tuple[int, int]:
    """The float32 items that `solve` can use for this many members, and those that it needs."""
    width = size + 2 * LANES
    fixed = 10 * width + (min(size * 2 // 3, MOST_ACTIVE) + LANES) ** 2
    return fixed + size * width, fixed + 2 * width


@compiled(allocates=True)
def solve(
    kernel: Kernel,
    pair: Pair,
    bounds: tuple[float, float],
    tol: float,
    max_iter: int,
    memory: np.ndarray,
    coefficients: np.ndarray,
    outputs: np.ndarray,
    targets: np.ndarray,
) -> tuple[int, float]:
    """Adds each member's signed coefficient at its point, and writes its output there.

    Any `targets` are what the members' outputs aim at, in place of their labels.

    Returns the steps taken, and the intercept, which is NaN if the kernel overflows.
    """
    size = pair.first_count + pair.second_count
    width, most = _padded(size), min(size * 2 // 3, MOST_ACTIVE)
    spare = memory[5 * width : 10 * width + most * _padded(most)]
    indices = np.empty((4, width + 1), np.int64)
    slots, owners, active, identity = indices[0], indices[1], indices[2], indices[3]
    for t in range(width + 1):
        slots[t], owners[t], identity[t] = -1, -1, t
    owners[-1] = 0
    free, stride = memory[5 * width + len(spare) :], width + OVERRUN
    rows = Rows(_matrix(free, min(size, len(free) // stride), stride), slots, owners, pair)
    problem = Problem(_matrix(memory, np.int64(5), width), np.empty((2, size)))
    _clear(problem.state)
    for t in range(size):
        problem.dual[BOUND, t] = bounds[0] if t < pair.first_count else -bounds[1]
        _set(problem, t, 0.0)
        if len(targets):
            problem.state[OUTPUT, t] = (1.0 if t < pair.first_count else -1.0) - targets[t]
        problem.state[DIAGONAL, t] = self_similarity(kernel, point_of(pair, t), spare)
        if not abs(problem.state[DIAGONAL, t]) < np.inf:
            return 0, np.nan
    steps = whole_steps = 0
    while True:
        taken, rise, gap = _iterate(kernel, rows, problem, tol, min(max_iter - steps, ROUND))
        steps, whole_steps = steps + taken, whole_steps + taken
        if taken < ROUND:
            break
        # Members far from violating their bound sit out, once copying the others' rows can pay.
        count = _find_active(problem.state, rise, rise - gap, active)
        if count > most or _padded(count) == width or 4 * count * count > whole_steps * size:
            continue
        part = Problem(_matrix(spare, np.int64(5), _padded(count)), np.empty((2, count)))
        table = _matrix(spare[5 * width :], count, _padded(count))
        _clear(part.state)
        for a in range(count):
            member = active[a]
            for field in range(KEYS):
                part.state[field, a] = problem.state[field, member]
            part.dual[COEFFICIENT, a] = problem.dual[COEFFICIENT, member]
            part.dual[BOUND, a] = problem.dual[BOUND, member]
            slot = slots[member] if slots[member] >= 0 else fill_row(kernel, rows, member, size)
            _gather(rows.table[slot], active[:count], table[a])
        # Those that sit out may have to come back, so a full solution would be wasted.
        goal, limit = max(tol, gap / 10), min(max_iter - steps, 20_000)
        steps += _iterate(kernel, Rows(table, identity, owners, pair), part, goal, limit)[0]
        for a in range(count):
            member = active[a]
            moved = part.dual[COEFFICIENT, a] - problem.dual[COEFFICIENT, member]
            if moved != 0:
                _set(problem, member, part.dual[COEFFICIENT, a])
                slot = slots[member] if slots[member] >= 0 else fill_row(kernel, rows, member, size)
                for t in range(width):
                    problem.state[OUTPUT, t] += moved * rows.table[slot, t]
    for t in range(size):
        coefficients[point_of(pair, t)] += problem.dual[COEFFICIENT, t]
        outputs[point_of(pair, t)] = problem.state[OUTPUT, t]
    return steps, _intercept(problem.state) if gap < np.inf else np.nan


@compiled(inner=True)
def _padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


@compiled(inner=True, allocates=True)
def _matrix(memory: np.ndarray, height: int, width: int) -> np.ndarray:
    return memory[: height * width].reshape((height, width))


@compiled(inner=True)
def _gather(row: np.ndarray, members: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(members)):
        out[t] = row[np.uint64(members[t])]
    for t in range(len(members), len(out)):
        out[t] = 0


@compiled(inner=True)
def _find_active(state: np.ndarray, rise: float, fall: float, active: np.ndarray) -> int:
    count = 0
    for t in range(state.shape[1]):
        active[np.uint64(count)] = t
        output = state[OUTPUT, t]
        count += (state[RISING, t] - output >= fall) | (state[FALLING, t] - output <= rise)
    return count


@compiled(inner=True)
def _intercept(state: np.ndarray) -> float:
    """The mean residual strictly inside the bounds, or else the middle of what the bounds allow."""
    total, count, rise, fall = 0.0, 0, -np.inf, np.inf
    for t in range(state.shape[1]):
        output = np.float64(state[OUTPUT, t])
        rise, fall = max(rise, state[RISING, t] - output), min(fall, state[FALLING, t] - output)
        if state[RISING, t] == state[FALLING, t]:
            total += state[RISING, t] - output
            count += 1
    return total / count if count else (rise + fall) / 2


@compiled(inner=True)
def _set(problem: Problem, member: int, coefficient: float) -> None:
    bound = problem.dual[BOUND, member]
    label = 1.0 if bound > 0 else -1.0
    problem.dual[COEFFICIENT, member] = coefficient
    problem.state[RISING, member] = label if coefficient < max(bound, 0.0) else -np.inf
    problem.state[FALLING, member] = label if coefficient > min(bound, 0.0) else np.inf


@compiled(inner=True)
def _clear(state: np.ndarray) -> None:
    for t in range(state.shape[1]):
        state[OUTPUT, t] = state[DIAGONAL, t] = 0
        state[RISING, t], state[FALLING, t] = -np.inf, np.inf


@compiled(inner=True)
def _ordered(bits: int32) -> int32:
    """Maps a float's bits to an integer of the same rank, and back. Integer maxima vectorise."""
    return int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@compiled(inner=True)
def _last_index(keys: np.ndarray, key: int32) -> np.int64:
    found = int32(0)
    for t in range(len(keys)):
        found = max(found, int32(t) if reinterpret(keys[t], int32) == key else int32(0))
    return np.int64(found)


@compiled(inner=True)
def _iterate(
    kernel: Kernel, rows: Rows, problem: Problem, tol: float, limit: int
) -> tuple[int, float, float]:
    """Steps until the gap is under `tol`. Returns the count, and the gap's top and width."""
    state, dual = problem
    output, rising, falling = state[OUTPUT], state[RISING], state[FALLING]
    diagonal, keys = state[DIAGONAL], state[KEYS]
    lowest, steps = int32(-(2**31)), 0
    best = lowest
    for t in range(len(keys)):
        key = _ordered(reinterpret(rising[t] - output[t], int32))
        keys[t] = reinterpret(key, float32)
        best = max(best, key)
    while True:
        i = _last_index(keys, best)
        label = rising[i]
        rise = label - output[i]
        if not abs(rise) < np.inf:
            return steps, np.nan, np.nan
        slot_i = rows.slots[i]
        if slot_i < 0:
            slot_i = fill_row(kernel, rows, i, np.int64(-1))
        row_i, diagonal_i = rows.table[slot_i], diagonal[i]
        best = widest = int32(0)
        for t in range(len(keys)):
            slope = rise - (falling[t] - output[t])
            # Not reading the RBF's zeros leaves more of the processor's cache to the rest.
            own = float32(0) if kernel.degree == RBF else diagonal_i + diagonal[t]
            curvature = max(own - float32(2) * row_i[t], float32(1e-12))
            gain = slope * abs(slope) / curvature
            keys[t] = gain
            best = max(best, reinterpret(gain, int32))
            widest = max(widest, reinterpret(slope, int32))
        gap = reinterpret(widest, float32)
        if steps == limit or gap < tol:
            return steps, np.float64(rise), np.float64(gap)
        if not 0 < reinterpret(best, float32) < np.inf:
            return steps, np.nan, np.nan
        j = _last_index(keys, best)
        slot_j = rows.slots[j]
        if slot_j < 0:
            slot_j = fill_row(kernel, rows, j, slot_i)
        row_j = rows.table[slot_j]

        curvature = max(diagonal_i + diagonal[j] - float32(2) * row_i[j], float32(1e-12))
        step = np.float64(rise - (falling[j] - output[j])) / curvature
        old_i, old_j = dual[COEFFICIENT, i], dual[COEFFICIENT, j]
        top, bottom = max(dual[BOUND, i], 0.0), min(dual[BOUND, j], 0.0)
        new_i, new_j, total = old_i + step, old_j - step, old_i + old_j
        if total > top + bottom:
            if new_i > top:
                new_i, new_j = top, total - top
        elif new_j < bottom:
            new_i, new_j = total - bottom, bottom
        _set(problem, i, new_i)
        _set(problem, j, new_j)
        moved, best = float32(new_i - old_i), lowest
        for t in range(len(keys)):
            output[t] += moved * (row_i[t] - row_j[t])
            # Taking off the leading label first keeps tiny outputs from being rounded away.
            key = _ordered(reinterpret(rising[t] - label - output[t], int32))
            keys[t] = reinterpret(key, float32)
            best = max(best, key)
        steps += 1
